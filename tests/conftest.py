import os

import pytest
import spacy
import torch
from helpers import copy_project, python
from models import write_encoder

# Tiny models gain nothing from threads, and on a busy machine those wait for each other at length.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("it is slow: add --slow to run it")


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A project folder, and what training the sample printed in it."""
    folder = copy_project(tmp_path_factory.mktemp("project") / "with a space")
    return folder, python("-m", "spacy_zh_attn_ner", "train", cwd=folder).stdout


@pytest.fixture(scope="session")
def model_path(project):
    return project[0] / "training/sample-default/model-best"


@pytest.fixture(scope="session")
def nlp(model_path):
    """The model trained on the sample. It is shared: a test that changes one uses `own_nlp`."""
    return spacy.load(model_path)


@pytest.fixture
def own_nlp(model_path):
    return spacy.load(model_path)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))

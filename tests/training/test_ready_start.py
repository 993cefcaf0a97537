"""A new model that starts from the ready pipeline."""

import pytest
import spacy
import torch
from helpers import ROOT, examples_of, weights_of, write_corpus
from spacy.util import load_config, load_model_from_config

from spacy_zh_attn_ner import READY, READY_NAME
from spacy_zh_attn_ner.training.inputs import input_paths
from spacy_zh_attn_ner.training.run import initialize
from spacy_zh_attn_ner.util.errors import SetupError

DEFAULT = ROOT / "configs/default.cfg"
LSTM, VECTORS = "encoder.layers.0.leftward.weight_hh_l0", "embed.pretrained.word_vector"


@pytest.fixture(scope="module")
def ready():
    return spacy.load(READY_NAME)


def start(**overrides):
    nlp = load_model_from_config(load_config(DEFAULT, overrides), auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp))
    return nlp


def test_default_takes_the_encoder_and_the_credit_but_not_the_labels(ready):
    nlp = start()
    own, known = weights_of(nlp), weights_of(ready)
    assert all(own[name].equal(known[name]) for name in (LSTM, VECTORS, "embed.learned.char"))
    pipes = [each.get_pipe("zh_attn_ner") for each in (nlp, ready)]
    assert pipes[0].labels == ("LOC", "PER") and pipes[0].sentiments == ()
    features = ["char", "char_vector", "word_vector"]
    featurizers = (pipe.shim.featurizer for pipe in pipes)
    first, second = (each.ids(each.pack(["北京很好"]), features) for each in featurizers)
    assert all(first[name][1:-1].all() and (first[name] == second[name]).all() for name in features)
    assert (pipes[0].shim.rate_of(LSTM), pipes[0].shim.rate_of("emit.weight")) == (0.2, 1)
    assert nlp.meta["license"] == "CC BY-SA 4.0" and len(nlp.meta["sources"]) > 10


@pytest.mark.parametrize(
    "overrides",
    [
        {"paths.weights": "none"},
        {"paths.char_vectors": "none"},
        {"components.zh_attn_ner.model.embed.place_width": 8},
        {"components.zh_attn_ner.model.encoder.attention_width": 16},
    ],
)
def test_from_scratch_it_takes_only_the_vectors(ready, overrides):
    own, known = weights_of(nlp := start(**overrides)), weights_of(ready)
    assert own[VECTORS].equal(known[VECTORS]) and not own[LSTM].equal(known[LSTM])
    assert not nlp.meta["license"] and nlp.get_pipe("zh_attn_ner").shim.rate_of(LSTM) == 1


@pytest.mark.parametrize("width", [32, 128])
def test_the_vectors_fit_another_width(ready, width):
    own = weights_of(start(**{"components.zh_attn_ner.model.embed.word_width": width}))[VECTORS]
    assert own.shape[1] == width and not own[:, 96:].any()
    assert torch.equal(own[:, :96], weights_of(ready)[VECTORS][:, :width])


def test_accurate_takes_the_encoder_and_starts_its_further_features_at_zero(ready):
    nlp = load_model_from_config(load_config(ROOT / "configs/accurate.cfg"), auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp))
    name = LSTM.replace("_hh_", "_ih_")
    known = weights_of(ready)[name]
    for member in range(3):
        own = weights_of(nlp)[name.replace("encoder.", f"encoder.members.{member}.")]
        assert own[:, : known.shape[1]].equal(known) and not own[:, known.shape[1] :].any()
    assert own.shape[1] > known.shape[1] and nlp.meta["license"] == "CC BY-SA 4.0"


def test_other_weights_are_refused():
    with pytest.raises(SetupError, match="extend it"):
        start(**{"paths.weights": "training/old/model-best"})


def test_its_name_is_no_folder_of_a_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert set(input_paths(load_config(DEFAULT)).values()) == {READY}


def test_its_vectors_stand_in_for_both_downloads(ready):
    config = load_config(ROOT / "configs/tener.cfg", {"paths.vectors": READY_NAME})
    nlp = load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp))
    own, known = (weights_of(each)["embed.pretrained.char_vector"] for each in (nlp, ready))
    assert own[:, :8].equal(known[:, :8]) and not nlp.meta["license"]


def test_a_sourced_component_brings_its_licence(tmp_path):
    corpus = str(write_corpus(tmp_path / "corpus.spacy"))
    config = load_config(DEFAULT, {"paths.train": corpus, "paths.dev": corpus})
    config["components"]["zh_attn_ner"] = {"source": READY_NAME}
    meta = initialize(config, -1).meta
    assert meta["license"] == "CC BY-SA 4.0" and len(meta["sources"]) > 10

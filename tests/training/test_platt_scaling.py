"""Calibrating the confidences on the dev split."""

import shutil

import numpy as np
import pytest
import spacy
from helpers import TINY_CORPUS, confidences, examples_of, write_corpus

from spacy_zh_attn_ner.evaluation.calibration import expected_calibration_error
from spacy_zh_attn_ner.model.platt import PlattScaling
from spacy_zh_attn_ner.training.calibration import calibrate_saved
from spacy_zh_attn_ner.training.corpus import make_corpus

TEXT = "王建军昨天去了南京。"


def overconfident(rng, count):
    """Guesses whose true logit is half of their own, less one."""
    logits = rng.normal(4, 3, count)
    right = rng.random(count) < 1 / (1 + np.exp(1 - logits / 2))
    return list(zip(1 / (1 + np.exp(-logits)), right, strict=True))


def test_it_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    scaling, unseen = PlattScaling.fit(overconfident(rng, 5000)), overconfident(rng, 5000)
    assert scaling == pytest.approx((0.5, -1), abs=0.1)
    assert expected_calibration_error(unseen) > 0.15
    assert expected_calibration_error((scaling(p), right) for p, right in unseen) < 0.03


def test_no_guesses_change_nothing_and_odd_ones_keep_the_order():
    assert PlattScaling.fit([])(0.3) == pytest.approx(0.3, abs=1e-4)
    scaling = PlattScaling.fit([(1.0, False), (0.0, True)] * 100)
    assert 0 < scaling(0.0) < scaling(0.5) < scaling(1.0) < 1


def test_the_workflow_calibrates_and_more_training_undoes_it(own_nlp):
    scheme = own_nlp.get_pipe("zh_attn_ner").scheme
    calibrated, scalings = confidences(own_nlp(TEXT)), scheme.scalings
    assert set(scalings) == set(scheme.labels)
    own_nlp.update(examples_of(own_nlp), sgd=False)
    assert scheme.scalings == {}
    assert calibrated == pytest.approx(list(map(scalings["PER"], confidences(own_nlp(TEXT)))))


def test_a_dev_split_that_disagrees_lowers_the_confidence(model_path, tmp_path):
    folder = shutil.copytree(model_path, tmp_path / "model")
    dev = write_corpus(tmp_path / "dev.spacy", [(TEXT, [])] * 50 + TINY_CORPUS[:1])
    calibrate_saved(folder, make_corpus(dev))
    assert max(confidences(spacy.load(folder)(TEXT))) < 0.3

"""The expected calibration error, and its bins."""

import math

import pytest

from spacy_zh_attn_ner.evaluation.calibration import confidence_bins, expected_calibration_error


def test_the_error_is_the_mean_gap_weighted_by_each_bins_size():
    guesses = [(0.0, False), (0.3, True), (0.9, True), (1.0, False)]
    assert confidence_bins(guesses) == [(0, 0, 1), (0.3, 1, 1), (0.95, 0.5, 2)]
    assert expected_calibration_error(iter(guesses)) == pytest.approx((0.7 + 2 * 0.45) / 4)


def test_a_true_confidence_has_no_error_and_no_guesses_have_no_value():
    assert expected_calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert math.isnan(expected_calibration_error([]))

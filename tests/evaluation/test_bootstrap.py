"""The bootstrap intervals, against known values and in simulation."""

from dataclasses import astuple

import numpy as np
import pytest
from spacy.scorer import PRFScore

from spacy_zh_attn_ner.evaluation.bootstrap import (
    Interval,
    class_intervals,
    f1_interval,
    macro_f1_interval,
    mean_interval,
)

HIT, MISS = PRFScore(tp=1), PRFScore(fn=1)


def simulate(rng, n_texts):
    """Texts that are right or wrong as a whole, so resampling entities would be too narrow.

    On average one has 3 * 0.7 hits, 3 * 0.3 misses and 0.3 false entities: the true F1 is 7 / 9.
    """
    sizes, right = rng.choice([0, 6], n_texts), rng.random(n_texts) < 0.7
    return [
        PRFScore(tp=size) if ok else PRFScore(fp=1, fn=size)
        for size, ok in zip(sizes.tolist(), right, strict=True)
    ]


def test_the_interval_covers_the_true_f1_95_times_in_100():
    rng = np.random.default_rng(0)
    intervals = [f1_interval(simulate(rng, 200)) for _ in range(400)]
    # The share's standard error is 0.011.
    assert 0.925 <= np.mean([each.low <= 7 / 9 <= each.high for each in intervals]) <= 0.975


def test_the_interval_is_the_same_each_time_and_in_any_order():
    scores = simulate(np.random.default_rng(0), 100)
    assert f1_interval(scores) == f1_interval(scores[::-1])


def test_a_mean_of_coin_tosses_has_the_binomial_interval():
    interval = mean_interval([0.0, 1.0] * 200)
    assert astuple(interval) == pytest.approx((0.451, 0.549, 400), abs=0.006)


def test_a_resample_that_lacks_a_rare_class_does_not_count_as_an_error():
    counts = [{"common": HIT}] * 99 + [{"rare": HIT}]
    assert class_intervals(counts) == {"common": Interval(1, 1, 99), "rare": Interval(1, 1, 1)}
    assert macro_f1_interval(counts) == Interval(1, 1, 1)


def test_macro_f1_weighs_the_gold_classes_equally():
    counts = [{"a": HIT}] * 900 + [{"b": HIT}, {"b": MISS, "not gold": PRFScore(fp=1)}] * 200
    # The recall of b is between 0.451 and 0.549, and F1 is 2r / (1 + r).
    low, high = ((1 + 2 * r / (1 + r)) / 2 for r in (0.451, 0.549))
    assert astuple(macro_f1_interval(counts)) == pytest.approx((low, high, 400), abs=0.003)

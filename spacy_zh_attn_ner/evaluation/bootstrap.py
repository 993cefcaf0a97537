"""95% percentile bootstrap intervals. Texts are resampled, as errors within one go together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from spacy.scorer import PRFScore

from spacy_zh_attn_ner.evaluation.counts import Counts, by_class, has_gold
from spacy_zh_attn_ner.util.arrays import Floats

_BATCHES, _BATCH_SIZE = 20, 100
_SEED = 0

#: How many texts have each row of numbers.
type _Rows = Mapping[tuple[float, ...], int]


# Not a named tuple, which `nlp.evaluate` would turn into a plain one.
@dataclass(frozen=True)
class Interval:
    """The bounds of a score, and its support: the number of texts that have gold for it."""

    low: float
    high: float
    support: int


def f1_interval(scores: Sequence[PRFScore], n_texts: int | None = None) -> Interval:
    """The interval of the F1 of the texts' summed scores.

    n_texts: the number of texts, if those with nothing to count are left out of `scores`
    """
    rows = Counter(map(_row, scores))
    rows[0, 0, 0] += (n_texts or len(scores)) - len(scores)
    return _interval(_f1(_resampled_sums(rows)), sum(map(has_gold, scores)))


def class_intervals(counts: Counts) -> dict[str, Interval]:
    """The interval of each class's F1."""
    return {name: f1_interval(own, len(counts)) for name, own in by_class(counts).items()}


def macro_f1_interval(counts: Counts) -> Interval:
    """The interval of the mean F1 of the classes in the gold. Its support is the rarest one's."""
    supports = {name: n for name, own in by_class(counts).items() if (n := sum(map(has_gold, own)))}
    rows = Counter(
        tuple(n for name in supports for n in _row(text.get(name, PRFScore()))) for text in counts
    )
    sums = _resampled_sums(rows).reshape(-1, len(supports), 3)
    in_gold = sums[..., 0] + sums[..., 2] > 0
    means = _ratio(_f1(sums).sum(axis=1, where=in_gold), in_gold.sum(axis=1, dtype=float))
    return _interval(means, min(supports.values()))


def mean_interval(values: Sequence[float]) -> Interval:
    """The interval of the mean of one value for each text."""
    sums = _resampled_sums(Counter((value,) for value in values))
    return _interval(sums / len(values), len(values))


def _resampled_sums(rows: _Rows) -> Floats:
    """The sum of the rows in each resample of the texts, as (resamples, row length).

    Texts with equal rows are interchangeable, so it is enough to draw how often each distinct row
    comes up. There are far fewer of those than texts, and batches bound the memory if not.
    """
    # Sorted, so that the order of the texts does not change the interval.
    distinct = sorted(row for row, n in rows.items() if n)
    values, frequencies = np.array(distinct, dtype=float), np.array([rows[r] for r in distinct])
    rng, n_texts = np.random.default_rng(_SEED), frequencies.sum()
    draws = (rng.multinomial(n_texts, frequencies / n_texts, _BATCH_SIZE) for _ in range(_BATCHES))
    return np.concatenate([draw @ values for draw in draws])


def _row(score: PRFScore) -> tuple[float, ...]:
    return score.tp, score.fp, score.fn


def _f1(sums: Floats) -> Floats:
    tp, fp, fn = np.unstack(sums, axis=-1)
    return _ratio(2 * tp, 2 * tp + fp + fn)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


def _interval(resampled: Floats, support: int) -> Interval:
    # A resample that drew nothing to score is NaN. As an F1 of 0 it would count as all wrong.
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Interval(float(low), float(high), support)

"""How well the entities' confidence matches the share of them that is right."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

BINS = 10

#: Each predicted entity's confidence, and whether it is correct.
type Guesses = Iterable[tuple[float, bool]]


class Bin(NamedTuple):
    """The mean confidence, the precision and the number of the entities in one bin."""

    confidence: float
    precision: float
    size: int


def confidence_bins(guesses: Guesses) -> list[Bin]:
    """Sorts the guesses into bins of equal width, and returns those that are not empty."""
    bins: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for confidence, right in guesses:
        bins[min(int(confidence * BINS), BINS - 1)].append((confidence, right))
    return [
        Bin(fmean(c for c, _ in bin_), fmean(r for _, r in bin_), len(bin_))
        for bin_ in bins
        if bin_
    ]


def expected_calibration_error(guesses: Guesses) -> float:
    """The gap between a bin's confidence and its precision, averaged over the guesses.

    It is NaN if there are none, so that a model that finds nothing does not pass as calibrated.
    """
    if not (bins := confidence_bins(guesses)):
        return math.nan
    gaps = [abs(each.confidence - each.precision) for each in bins]
    return fmean(gaps, [each.size for each in bins])

"""Platt scaling, which turns the CRF's marginal of an entity into its chance of being right."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spacy_zh_attn_ner.util.logistic import fit_logistic

# A marginal's digits beyond this are rounding noise, which the logit would magnify.
_MARGIN = 1e-4
# Keeps the entities in their order, whatever a few dev texts suggest.
_MIN_SLOPE = 0.05


class PlattScaling(NamedTuple):
    """A straight line from the marginal's logit to the confidence's."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, guesses: Sequence[tuple[float, bool]]) -> Self:
        """Fits each entity's marginal to whether it was right. A few guesses change little."""
        features = np.array([(_logit(marginal), 1) for marginal, _ in guesses]).reshape(-1, 2)
        targets = np.array([is_right for _, is_right in guesses], dtype=float)
        slope, intercept = fit_logistic(features, targets, prior=(1, 0))
        if slope < _MIN_SLOPE:  # The line turns about its middle.
            slope, intercept = _MIN_SLOPE, intercept + (slope - _MIN_SLOPE) * features[:, 0].mean()
        return cls(slope, float(intercept))

    def __call__(self, marginal: float) -> float:
        return 1 / (1 + math.exp(-self.slope * _logit(marginal) - self.intercept))


def _logit(probability: float) -> float:
    return math.log((probability + _MARGIN) / (1 - probability + _MARGIN))

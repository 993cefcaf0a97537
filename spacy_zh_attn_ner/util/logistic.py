"""Logistic regression on a few features."""

from collections.abc import Sequence

import numpy as np

from spacy_zh_attn_ner.util.arrays import Floats

# How strongly the weights are pulled toward the prior.
PENALTY = 2.0
NEWTON_STEPS = 8


def fit_logistic(features: Floats, targets: Floats, prior: Sequence[float]) -> list[float]:
    """Fits the weights by Newton's method, with an L2 penalty toward `prior`.

    It starts from zero: from further out its first steps may overshoot.

    features: (row, feature)
    targets: (row,), each 0 or 1
    """
    weights = np.zeros(len(prior))
    for _ in range(NEWTON_STEPS):
        probabilities = (1 + np.tanh(features @ weights / 2)) / 2
        gradient = features.T @ (probabilities - targets) + PENALTY * (weights - prior)
        variances = probabilities * (1 - probabilities)
        hessian = (features.T * variances) @ features + PENALTY * np.eye(len(prior))
        weights -= np.linalg.solve(hessian, gradient)
    return weights.tolist()

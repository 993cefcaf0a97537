"""Fits the ranker while the tagger trains.

The tagger soon knows its training articles by heart, and a ranker fitted on those would trust it
blindly. So some articles teach the tagger no entities, and the ranker learns from them alone.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from spacy_zh_attn_ner.core_entities.ranking import Ranker, fold_name
from spacy_zh_attn_ner.core_entities.salience import PRIOR, Signs
from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.packing import Stream
from spacy_zh_attn_ner.util.arrays import Floats

# One article in this many is set aside, but none of the first few, and none past the last.
PERIOD = 8
FIRST, LAST = 2 * PERIOD, 1000 * PERIOD
# How strongly the weights are pulled toward the prior.
PENALTY = 2.0
NEWTON_STEPS = 8


class Fitter:
    def __init__(self, ranker: Ranker) -> None:
        self.ranker = ranker
        self._prior: Signs | None = None
        self._numbers: dict[int, int] = {}
        #: The latest (signs, is core) of each article that is set aside.
        self._tables: dict[int, Floats] = {}

    def sets_aside(self, gold: Gold) -> bool:
        if gold.core is None:
            return False
        number = self._numbers.get(key := hash(gold.text), len(self._numbers))
        if number < LAST:
            self._numbers[key] = number
        return FIRST <= number < LAST and number % PERIOD == 0

    def learn(
        self, golds: Mapping[int, Gold], stream: Stream, mentions: Sequence[Sequence[Mention]]
    ) -> None:
        """golds: those that are set aside, by their index in the stream"""
        for index, gold in golds.items():
            wanted = {fold_name(name, stream.folding) for name, _ in gold.core or ()}
            weighed = self.ranker.weigh(stream.folded(index), mentions[index], stream.folding)
            rows = [(*signs, not wanted.isdisjoint(each.names)) for each, signs in weighed]
            self._tables[hash(gold.text)] = np.array(rows, float).reshape(-1, len(PRIOR) + 1)
        table = np.concatenate(list(self._tables.values()))
        # A model that goes on training starts from what it had learned.
        self._prior = self._prior or self.ranker.weights or PRIOR
        self.ranker.weights = Signs(
            *_fit_logistic(table[:, :-1], table[:, -1], self._prior).tolist()
        )


def _fit_logistic(signs: Floats, is_core: Floats, prior: Signs) -> Floats:
    """Newton's method, from zero: from further out its first steps may overshoot."""
    weights = np.zeros(len(PRIOR))
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(signs @ weights / 2)) / 2
        gradient = signs.T @ (chances - is_core) + PENALTY * (weights - prior)
        curvature = (signs.T * (chances * (1 - chances))) @ signs + PENALTY * np.eye(len(PRIOR))
        weights -= np.linalg.solve(curvature, gradient)
    return weights

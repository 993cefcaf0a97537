"""Fits the ranker while the tagger trains.

The tagger soon knows its training articles by heart, and a ranker fitted on those would trust it
blindly. So some articles teach the tagger no entities, and the ranker learns from them alone.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.salience import PRIOR, Salience
from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.candidates import candidate_mentions
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.scores import Scores
from spacy_zh_attn_ner.nn.crf import ChainCRF
from spacy_zh_attn_ner.util.arrays import Floats
from spacy_zh_attn_ner.util.logistic import fit_logistic

# One article in this many is held out, but none of the first few, and none past the last.
PERIOD = 8
FIRST, LAST = 2 * PERIOD, 1000 * PERIOD


class RankerTrainer:
    """Holds some articles out of the tagger's training, and fits the ranker on them."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker = ranker
        self._prior: Salience | None = None
        #: The number of each article, by the hash of its text, in order of appearance.
        self._numbers: dict[int, int] = {}
        #: The latest (*features, is core) rows of each held-out article.
        self._tables: dict[int, Floats] = {}

    def hold_out(self, golds: Sequence[Gold]) -> tuple[list[Gold], dict[int, Gold]]:
        """The batch without the held-out articles' entities, and those articles by index."""
        held_out = {i: gold for i, gold in enumerate(golds) if self._is_held_out(gold)}
        for_tagger = [g.without_entities() if i in held_out else g for i, g in enumerate(golds)]
        return for_tagger, held_out

    def update(
        self,
        held_out: Mapping[int, Gold],
        scores: Scores,
        scheme: LabelScheme,
        ignored: Collection[str],
    ) -> None:
        """Fits the ranker again, with the tagger's latest candidates in these articles."""
        if not held_out:
            return
        packed = scores.batch.packed
        allowed = tags.allow(scheme.n_tags, packed.line_breaks)
        crf = ChainCRF(scores.emissions, scores.transitions, allowed)
        mentions = candidate_mentions(crf, packed, scheme, ignored)
        for index, gold in held_out.items():
            core_names = {packed.folding.name(name) for name, _ in gold.core or ()}
            clusters = self.ranker.featurize(packed.folded(index), mentions[index], packed.folding)
            rows = [
                (*features, not core_names.isdisjoint(each.names)) for each, features in clusters
            ]
            self._tables[hash(gold.text)] = np.array(rows, float).reshape(-1, len(PRIOR) + 1)
        table = np.concatenate(list(self._tables.values()))
        # A model that goes on training starts from what it had learned.
        self._prior = self._prior or self.ranker.weights or PRIOR
        self.ranker.weights = Salience(*fit_logistic(table[:, :-1], table[:, -1], self._prior))

    def _is_held_out(self, gold: Gold) -> bool:
        if gold.core is None:
            return False
        number = self._numbers.get(key := hash(gold.text), len(self._numbers))
        if number < LAST:
            self._numbers[key] = number
        return FIRST <= number < LAST and number % PERIOD == 0

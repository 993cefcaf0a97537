"""Chooses an article's core entities, by logistic regression on their salience features."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from math import exp, sumprod

from spacy_zh_attn_ner.core_entities.grouping import Cluster, group
from spacy_zh_attn_ner.core_entities.salience import PRIOR, Salience, salience_features
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.folding import Folding

type Ranked = list[tuple[Cluster, float]]


class Ranker:
    """Scores an article's clusters of mentions, and keeps at most `limit` of them."""

    def __init__(self, limit: int, aliases: Sequence[Sequence[str]]) -> None:
        if not all(names and not isinstance(names, str) for names in aliases):
            raise ValueError('aliases must be lists of names, as in [["阿里巴巴", "阿里"]].')
        self.limit = limit
        self.aliases = aliases
        #: None until it is fitted.
        self.weights: Salience | None = None
        self._folded_aliases: dict[str, str] | None = None

    def featurize(
        self, folded: str, mentions: Iterable[Mention], folding: Folding
    ) -> list[tuple[Cluster, Salience]]:
        """Clusters the mentions, and returns the likeliest clusters with their features."""
        return salience_features(folded, group(folded, mentions, self._aliases(folding)))

    def rank(self, folded: str, mentions: Sequence[Mention], folding: Folding) -> Ranked:
        """The best clusters, each with the probability that it is core."""
        if not mentions or not self.limit:
            return []
        weights = self.weights or PRIOR
        scored = [
            (each, 1 / (1 + exp(min(50, -sumprod(weights, features)))))
            for each, features in self.featurize(folded, mentions, folding)
        ]
        scored.sort(key=lambda pair: -pair[1])
        if self.weights is None:
            return scored[: self.limit]
        return _cut(_without_overlaps(scored, self.limit), sum(score for _, score in scored))

    def _aliases(self, folding: Folding) -> Mapping[str, str]:
        if self._folded_aliases is None:
            self._folded_aliases = {
                folding.name(name): names[0] for names in self.aliases for name in names
            }
        return self._folded_aliases


def _without_overlaps(scored: Ranked, limit: int) -> Ranked:
    """The best `limit` clusters, without the mentions that overlap a better cluster's.

    A candidate may be a wrong cut of a better entity, as 智能手 is of 智能手表.
    """
    kept: Ranked = []
    taken: set[int] = set()
    for each, score in scored:
        free = [m for m in each.mentions if taken.isdisjoint(range(m.start, m.end))]
        if 2 * sum(mention.confidence for mention in free) > each.expected_count:
            kept.append((Cluster(each.names, free, each.shown_as), score))
            taken.update(offset for m in free for offset in range(m.start, m.end))
        if len(kept) == limit:
            break
    return kept


def _cut(ranked: Ranked, expected_count: float) -> Ranked:
    """The prefix of the ranking that has the highest expected F1."""
    hits = accumulate(score for _, score in ranked)
    f1s = [hit / (count + expected_count) for count, hit in enumerate(hits, start=1)]
    return ranked[: f1s.index(max(f1s)) + 1] if ranked else []

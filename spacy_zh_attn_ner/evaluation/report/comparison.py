"""Compares predicted entities with the gold ones, and computes the report's figures."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import Entity, Gold, as_entity
from spacy_zh_attn_ner.doc.nesting import all_spans
from spacy_zh_attn_ner.evaluation.counts import total
from spacy_zh_attn_ner.evaluation.entities import scorable_entities

# What stands in the confusion table where there is no entity with just the same offsets.
OTHER_EDGES, NOTHING = "(other edges)", "(nothing)"
THRESHOLDS = [step / 20 for step in range(20)]


class LabelledSpan(NamedTuple):
    """A gold or predicted entity, in character offsets."""

    start: int
    end: int
    label: str
    sentiment: str | None
    confidence: float = 1.0

    @property
    def entity(self) -> Entity:
        return self.start, self.end, self.label


class Comparison(NamedTuple):
    """A text with its gold (`wanted`) and predicted (`found`) entities."""

    text: str
    wanted: list[LabelledSpan]
    found: list[LabelledSpan]

    @classmethod
    def of(cls, doc: Doc, gold: Gold) -> Self:
        scorable = scorable_entities(doc, gold)
        found = [
            LabelledSpan(*entity, get_value("sentiment", ent), get_value("confidence", ent) or 1.0)
            for ent in all_spans(doc)
            if (entity := as_entity(ent)) in scorable
        ]
        wanted = [LabelledSpan(*e, gold.sentiments.get(e[:2])) for e in sorted(gold.all_entities)]
        return cls(gold.text, wanted, found)

    def guesses(self) -> Iterator[tuple[float, bool]]:
        """Each predicted entity's confidence, and whether it is correct."""
        right = {each.entity for each in self.wanted}
        return ((each.confidence, each.entity in right) for each in self.found)

    def score_at(self, threshold: float) -> PRFScore:
        """The score of the predicted entities that have at least this confidence."""
        kept = [right for confidence, right in self.guesses() if confidence >= threshold]
        return PRFScore(tp=sum(kept), fp=len(kept) - sum(kept), fn=len(self.wanted) - sum(kept))

    def badness(self) -> float:
        """The weight of the errors. A confident one counts more than a doubtful one or a miss."""
        found = {each.entity: each for each in self.found}
        missed = sum(each.entity not in found for each in self.wanted)
        misclassified = sum(
            each.sentiment not in (None, match.sentiment) and match.sentiment is not None
            for each in self.wanted
            if (match := found.get(each.entity))
        )
        return (
            sum(conf for conf, right in self.guesses() if not right) + (missed + misclassified) / 2
        )


def confusions(comparisons: Sequence[Comparison]) -> Counter[tuple[str, str]]:
    """The confusion matrix, as counts by (gold label, predicted label)."""
    counts: Counter[tuple[str, str]] = Counter()
    for text, wanted, found in comparisons:
        counts.update(
            zip((each.label for each in wanted), _aligned_labels(text, wanted, found), strict=True)
        )
        pairs = zip(
            _aligned_labels(text, found, wanted), (each.label for each in found), strict=True
        )
        counts.update(pair for pair in pairs if pair[0] in (OTHER_EDGES, NOTHING))
    return counts


def _aligned_labels(
    text: str, spans: list[LabelledSpan], others: list[LabelledSpan]
) -> Iterator[str]:
    """The label that `others` gives each of the spans, or `OTHER_EDGES` or `NOTHING`."""
    labels, covered = {each[:2]: each.label for each in others}, np.zeros(len(text), dtype=bool)
    for start, end in labels:
        covered[start:end] = True
    for start, end, *_ in spans:
        yield labels.get((start, end), OTHER_EDGES if covered[start:end].any() else NOTHING)


def threshold_curve(comparisons: Sequence[Comparison]) -> dict[float, PRFScore]:
    """The score at each confidence threshold that keeps an entity, and at 0."""
    curve = {t: total(each.score_at(t) for each in comparisons) for t in THRESHOLDS}
    return {t: score for t, score in curve.items() if score.tp + score.fp or not t}


def recall_by_novelty(
    comparisons: Sequence[Comparison], seen: Collection[str]
) -> dict[bool, PRFScore]:
    """The recall of gold entities, by whether the case-folded name is in `seen`."""
    scores = {True: PRFScore(), False: PRFScore()}
    for text, wanted, found in comparisons:
        entities = {each.entity for each in found}
        for each in wanted:
            score = scores[text[each.start : each.end].casefold() in seen]
            score.tp += each.entity in entities
            score.fn += each.entity not in entities
    return scores

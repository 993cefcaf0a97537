"""Predicted entities set against the gold, and the figures that follow."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import mean
from typing import NamedTuple

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import Entity, Gold
from spacy_zh_attn_ner.evaluation.entities import scorable_entities

# What stands in the confusion table where there is no entity with just the same offsets.
OTHER_EDGES, NOTHING = "(other edges)", "(nothing)"
THRESHOLDS = [step / 20 for step in range(20)]
BINS = 10


class Marked(NamedTuple):
    start: int
    end: int
    label: str
    sentiment: str | None
    confidence: float = 1.0

    @property
    def entity(self) -> Entity:
        return self.start, self.end, self.label


class Case(NamedTuple):
    text: str
    wanted: list[Marked]
    found: list[Marked]

    @classmethod
    def of(cls, doc: Doc, gold: Gold) -> Case:
        scorable = scorable_entities(doc, gold)
        found = [
            Marked(*entity, get_value("sentiment", ent), get_value("confidence", ent) or 1.0)
            for ent in doc.ents
            if (entity := (ent.start_char, ent.end_char, ent.label_)) in scorable
        ]
        return cls(
            gold.text, [Marked(*e, gold.sentiments.get(e[:2])) for e in gold.entities], found
        )

    def guesses(self) -> Iterator[tuple[float, bool]]:
        """Each found entity's confidence, and whether it is right."""
        right = {each.entity for each in self.wanted}
        return ((each.confidence, each.entity in right) for each in self.found)

    def badness(self) -> float:
        """A sure mistake counts for more than a doubtful one, or than a miss."""
        found = {each.entity: each for each in self.found}
        missed = sum(each.entity not in found for each in self.wanted)
        misjudged = sum(
            each.sentiment not in (None, twin.sentiment) and twin.sentiment is not None
            for each in self.wanted
            if (twin := found.get(each.entity))
        )
        return sum(sure for sure, right in self.guesses() if not right) + (missed + misjudged) / 2


def confusions(cases: Sequence[Case]) -> Counter[tuple[str, str]]:
    """Counts by (gold, predicted)."""
    counts: Counter[tuple[str, str]] = Counter()
    for text, wanted, found in cases:
        counts.update(
            zip((each.label for each in wanted), _answers(text, wanted, found), strict=True)
        )
        pairs = zip(_answers(text, found, wanted), (each.label for each in found), strict=True)
        counts.update(pair for pair in pairs if pair[0] in (OTHER_EDGES, NOTHING))
    return counts


def _answers(text: str, asked: list[Marked], others: list[Marked]) -> Iterator[str]:
    labels, covered = {each[:2]: each.label for each in others}, np.zeros(len(text), dtype=bool)
    for start, end in labels:
        covered[start:end] = True
    for start, end, *_ in asked:
        yield labels.get((start, end), OTHER_EDGES if covered[start:end].any() else NOTHING)


def threshold_curve(cases: Sequence[Case]) -> dict[float, PRFScore]:
    guesses = [guess for case in cases for guess in case.guesses()]
    total, curve = sum(len(case.wanted) for case in cases), {}
    for threshold in THRESHOLDS:
        kept = [right for confidence, right in guesses if confidence >= threshold]
        if kept or not threshold:
            curve[threshold] = PRFScore(
                tp=sum(kept), fp=len(kept) - sum(kept), fn=total - sum(kept)
            )
    return curve


def calibration(cases: Sequence[Case]) -> list[tuple[float, float, int]]:
    """The mean confidence, the share that is right, and the count, in each bin that has any."""
    bins: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for guess in (guess for case in cases for guess in case.guesses()):
        bins[min(int(guess[0] * BINS), BINS - 1)].append(guess)
    return [(mean(c for c, _ in own), mean(r for _, r in own), len(own)) for own in bins if own]


def recall_by_novelty(cases: Sequence[Case], seen: Collection[str]) -> dict[bool, PRFScore]:
    """By whether the name, in any case, is among those `seen`."""
    scores = {True: PRFScore(), False: PRFScore()}
    for text, wanted, found in cases:
        entities = {each.entity for each in found}
        for each in wanted:
            score = scores[text[each.start : each.end].casefold() in seen]
            score.tp += each.entity in entities
            score.fn += each.entity not in entities
    return scores

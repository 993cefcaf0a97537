"""Hits and errors for each text, from which both the scores and their intervals are computed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from spacy.scorer import PRFScore

#: For each text, the score of each class (a label or a sentiment) that occurs in it.
type Counts = Sequence[Mapping[str, PRFScore]]


def by_class(counts: Counts) -> dict[str, list[PRFScore]]:
    """Each class, in order of name, with its scores in the texts where it occurs."""
    scores = defaultdict(list)
    for text in counts:
        for name, score in text.items():
            scores[name].append(score)
    return {name: scores[name] for name in sorted(scores)}


def total(scores: Iterable[PRFScore]) -> PRFScore:
    return sum(scores, PRFScore())


def has_gold(score: PRFScore) -> bool:
    return score.tp + score.fn > 0

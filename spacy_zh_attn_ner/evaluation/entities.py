"""Strict entity scores, on character offsets.

spaCy's own scorer snaps a prediction to the gold tokens, so half a word can count as a hit.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.gold import Entity, Gold, entities_of
from spacy_zh_attn_ner.evaluation.bootstrap import class_intervals, f1_interval
from spacy_zh_attn_ner.evaluation.counts import Counts, by_class, total

# Weibo's labels say whether a mention is a name or a noun, and it is scored both ways.
_SUFFIXES = {"ents_named_f": ".NAM", "ents_nominal_f": ".NOM"}

#: Each predicted doc, with its gold.
type Pairs = Sequence[tuple[Doc, Gold]]


def count_entities(pairs: Pairs) -> Counts:
    counts = []
    for doc, gold in pairs:
        by_label: dict[str, PRFScore] = defaultdict(PRFScore)
        expected, predicted = set(gold.entities), scorable_entities(doc, gold)
        for entity in expected | predicted:
            score = by_label[entity[2]]
            score.tp += entity in expected and entity in predicted
            score.fp += entity not in expected
            score.fn += entity not in predicted
        counts.append(by_label)
    return counts


def score_entities(counts: Counts) -> dict[str, Any]:
    """Precision, recall and F1, overall and for each label."""
    by_label = {label: total(own) for label, own in by_class(counts).items()}
    if not by_label:
        return dict.fromkeys(["ents_p", "ents_r", "ents_f", "ents_per_type"])
    scores = {f"ents_{name}": value for name, value in total(by_label.values()).to_dict().items()}
    for name, suffix in _SUFFIXES.items():
        if matching := _ending_in(suffix, by_label):
            scores[name] = matching.fscore
    return {**scores, "ents_per_type": {label: s.to_dict() for label, s in by_label.items()}}


def entity_intervals(counts: Counts) -> dict[str, Any]:
    """The interval of each F1 that `score_entities` gives."""
    intervals: dict[str, Any] = {"ents_per_type": class_intervals(counts)}
    for name, suffix in {"ents_f": "", **_SUFFIXES}.items():
        if any(by_text := [_ending_in(suffix, text) for text in counts]):
            intervals[name] = f1_interval(by_text)
    return intervals


def _ending_in(suffix: str, by_label: Mapping[str, PRFScore]) -> PRFScore:
    """The summed score of the labels with this suffix. It is falsy if there are none."""
    return total(score for label, score in by_label.items() if label.endswith(suffix))


def scorable_entities(doc: Doc, gold: Gold) -> set[Entity]:
    """The predicted entities that touch no unannotated text, and whose label was annotated."""
    missing = np.zeros(len(gold.text), dtype=bool)
    for start, end in gold.missing:
        missing[start:end] = True
    return {
        (start, end, label)
        for start, end, label in entities_of(doc)
        if not missing[start:end].any() and (gold.labels is None or label in gold.labels)
    }

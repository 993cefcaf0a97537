"""Strict entity scores, on character offsets.

spaCy's own scorer snaps a prediction to the gold tokens, so half a word can count as a hit.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.gold import Entity, Gold, as_entity, entities_of
from spacy_zh_attn_ner.doc.nesting import all_spans
from spacy_zh_attn_ner.evaluation.bootstrap import class_intervals, f1_interval
from spacy_zh_attn_ner.evaluation.counts import Counts, by_class, total

# Weibo's labels say whether a mention is a name or a noun, and it is scored both ways.
_SUFFIXES = {"ents_named_f": ".NAM", "ents_nominal_f": ".NOM"}
# The names of the scores of each part of `EntityCounts`. The first two are spaCy's.
_PREFIXES = "ents", "spans_sc", "spans_inner"

#: Each predicted doc, with its gold.
type Pairs = Sequence[tuple[Doc, Gold]]


class EntityCounts(NamedTuple):
    """The hits and errors in each text. The last two count only texts that may nest entities."""

    outermost: Counts
    every: Counts
    inner: Counts


def count_entities(pairs: Pairs) -> EntityCounts:
    outermost, every, inner = [], [], []
    for doc, gold in pairs:
        found, ents = scorable_entities(doc, gold), set(entities_of(doc))
        outermost.append(count_labels(set(gold.entities), found & ents))
        if gold.inner is not None:
            every.append(count_labels(set(gold.all_entities), found))
            inner.append(count_labels(set(gold.inner), found - ents))
    return EntityCounts(outermost, every, inner)


def count_labels(expected: set[Entity], predicted: set[Entity]) -> dict[str, PRFScore]:
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for entity in expected | predicted:
        score = by_label[entity[2]]
        score.tp += entity in expected and entity in predicted
        score.fp += entity not in expected
        score.fn += entity not in predicted
    return by_label


def score_entities(counts: EntityCounts) -> dict[str, Any]:
    """Precision, recall and F1, overall and for each label."""
    scores = dict.fromkeys(["ents_p", "ents_r", "ents_f", "ents_per_type"])
    for prefix, own in zip(_PREFIXES, counts, strict=True):
        if not (by_label := {label: total(each) for label, each in by_class(own).items()}):
            continue
        scores |= {
            f"{prefix}_{k}": value for k, value in total(by_label.values()).to_dict().items()
        }
        for name, suffix in _SUFFIXES.items() if own is counts.outermost else ():
            if matching := _ending_in(suffix, by_label):
                scores[name] = matching.fscore
        scores[f"{prefix}_per_type"] = {label: each.to_dict() for label, each in by_label.items()}
    return scores


def entity_intervals(counts: EntityCounts) -> dict[str, Any]:
    """The interval of each F1 that `score_entities` gives."""
    intervals: dict[str, Any] = {}
    for prefix, own in zip(_PREFIXES, counts, strict=True):
        if own or own is counts.outermost:
            intervals[f"{prefix}_per_type"] = class_intervals(own)
        suffixes = _SUFFIXES if own is counts.outermost else {}
        for name, suffix in {f"{prefix}_f": "", **suffixes}.items():
            if any(by_text := [_ending_in(suffix, text) for text in own]):
                intervals[name] = f1_interval(by_text)
    return intervals


def _ending_in(suffix: str, by_label: Mapping[str, PRFScore]) -> PRFScore:
    """The summed score of the labels with this suffix. It is falsy if there are none."""
    return total(score for label, score in by_label.items() if label.endswith(suffix))


def scorable_entities(doc: Doc, gold: Gold) -> set[Entity]:
    """The predicted entities that touch no unannotated text, and whose label was annotated.

    Those inside others count only where the gold may have such.
    """
    missing = np.zeros(len(gold.text), dtype=bool)
    for start, end in gold.missing:
        missing[start:end] = True
    return {
        (start, end, label)
        for start, end, label in map(as_entity, doc.ents if gold.inner is None else all_spans(doc))
        if not missing[start:end].any() and (gold.labels is None or label in gold.labels)
    }

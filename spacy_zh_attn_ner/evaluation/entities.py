"""Strict entity scores, on character offsets.

spaCy's own scorer snaps a prediction to the gold tokens, so half a word can count as a hit.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.gold import Entity, Gold, entities_of

# Weibo's labels say whether a mention is a name or a noun, and it is scored both ways.
_SUFFIXES = {"ents_named_f": ".NAM", "ents_nominal_f": ".NOM"}

#: Each predicted doc, with its gold.
type Pairs = Sequence[tuple[Doc, Gold]]


def score_entities(pairs: Pairs) -> dict[str, Any]:
    """Precision, recall and F1, overall and for each label."""
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for doc, gold in pairs:
        expected, predicted = set(gold.entities), scorable_entities(doc, gold)
        for entity in expected | predicted:
            score = by_label[entity[2]]
            score.tp += entity in expected and entity in predicted
            score.fp += entity not in expected
            score.fn += entity not in predicted
    if not by_label:
        return dict.fromkeys(["ents_p", "ents_r", "ents_f", "ents_per_type"])
    total = sum(by_label.values(), PRFScore())
    scores = {f"ents_{name}": value for name, value in total.to_dict().items()}
    for name, suffix in _SUFFIXES.items():
        if matching := [score for label, score in by_label.items() if label.endswith(suffix)]:
            scores[name] = sum(matching, PRFScore()).fscore
    return {**scores, "ents_per_type": {k: by_label[k].to_dict() for k in sorted(by_label)}}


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

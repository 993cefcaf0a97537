"""Strict entity scores, on character offsets.

spaCy's own scorer snaps a prediction to the gold tokens, so half a word can count as a hit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.training import Example

from spacy_zh_attn_ner.gold import entities_of, read_gold

# Weibo's labels say whether a mention is a name or a noun, and it is scored both ways.
KINDS = {"ents_named_f": ".NAM", "ents_nominal_f": ".NOM"}


def score_entities(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for example in examples:
        gold = read_gold(example)
        missing = np.zeros(len(gold.text), dtype=bool)
        for start, end in gold.missing:
            missing[start:end] = True
        wanted = set(gold.entities)
        found = {
            ent for ent in entities_of(example.predicted) if not missing[ent[0] : ent[1]].any()
        }
        for entity in wanted | found:
            score = by_label[entity[2]]
            score.tp += entity in wanted and entity in found
            score.fp += entity not in wanted
            score.fn += entity not in found
    if not by_label:
        return dict.fromkeys(["ents_p", "ents_r", "ents_f", "ents_per_type"])
    total = sum(by_label.values(), PRFScore())
    scores = {f"ents_{name}": value for name, value in total.to_dict().items()}
    for name, suffix in KINDS.items():
        if of_kind := [score for label, score in by_label.items() if label.endswith(suffix)]:
            scores[name] = sum(of_kind, PRFScore()).fscore
    return {**scores, "ents_per_type": {k: by_label[k].to_dict() for k in sorted(by_label)}}


def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_entities

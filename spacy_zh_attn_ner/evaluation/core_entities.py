"""The Sohu contest's scores: F1 for each article, averaged over articles."""

from statistics import mean
from typing import Any

from spacy_zh_attn_ner.doc.extensions import get_core
from spacy_zh_attn_ner.evaluation.entities import Pairs


def score_core(pairs: Pairs) -> dict[str, Any]:
    articles = [
        (
            {entity["text"].casefold(): entity["sentiment"] for entity in get_core(doc)},
            {name.casefold(): sentiment for name, sentiment in gold.core},
        )
        for doc, gold in pairs
        if gold.core is not None
    ]
    if not articles:
        return {}
    scores = {"core_ents_f": mean(_f1({*found}, {*wanted}) for found, wanted in articles)}
    if any(any(wanted.values()) for _, wanted in articles):
        scores["core_sentiment_f"] = mean(_f1({*a.items()}, {*b.items()}) for a, b in articles)
    return scores | {"core_total": mean(scores.values())}


def _f1(found: set[Any], wanted: set[Any]) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted)) if found or wanted else 1.0

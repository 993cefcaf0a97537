"""The Sohu contest's scores: F1 for each article, averaged over articles."""

from statistics import fmean
from typing import Any

from spacy_zh_attn_ner.doc.extensions import get_core
from spacy_zh_attn_ner.evaluation.bootstrap import mean_interval
from spacy_zh_attn_ner.evaluation.entities import Pairs


def score_articles(pairs: Pairs) -> dict[str, list[float]]:
    """Each score's value in each of the articles that have gold core entities."""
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
    scores = {"core_ents_f": [_f1({*predicted}, {*expected}) for predicted, expected in articles]}
    if any(any(expected.values()) for _, expected in articles):
        scores["core_sentiment_f"] = [_f1({*a.items()}, {*b.items()}) for a, b in articles]
    return scores | {"core_total": [fmean(own) for own in zip(*scores.values(), strict=True)]}


def score_core(articles: dict[str, list[float]]) -> dict[str, Any]:
    return {name: fmean(values) for name, values in articles.items()}


def core_intervals(articles: dict[str, list[float]]) -> dict[str, Any]:
    return {name: mean_interval(values) for name, values in articles.items()}


def _f1(predicted: set[Any], expected: set[Any]) -> float:
    return (
        2 * len(predicted & expected) / (len(predicted) + len(expected))
        if predicted or expected
        else 1.0
    )

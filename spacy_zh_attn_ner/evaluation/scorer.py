"""Scores for entities, their sentiment and core entities. docs/component.md defines each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example

from spacy_zh_attn_ner.doc.gold import Gold, is_nested, read_gold
from spacy_zh_attn_ner.evaluation.core_entities import core_intervals, score_articles, score_core
from spacy_zh_attn_ner.evaluation.entities import count_entities, entity_intervals, score_entities
from spacy_zh_attn_ner.evaluation.sentiment import (
    Classify,
    count_sentiments,
    score_sentiment,
    sentiment_intervals,
)

TITLES = {
    "ents_p": "Precision",
    "ents_r": "Recall",
    "ents_f": "F1",
    "ents_named_f": "F1, named",
    "ents_nominal_f": "F1, nominal",
    "spans_sc_f": "F1, with inner entities",
    "spans_inner_f": "F1, inner entities alone",
    "sentiment_f": "Sentiment of gold spans, macro F1",
    "sentiment_mixed_f": "Sentiment in mixed texts, macro F1",
    "sentiment_acc": "Sentiment of gold spans, accuracy",
    "ents_sentiment_f": "F1 of span with sentiment",
    "core_ents_f": "Core entities, F1",
    "core_sentiment_f": "Core entities with sentiment, F1",
    "core_total": "Core entities, total",
}
#: The scores that are given for each class, and what the classes are.
CLASS_TITLES = {
    "ents_per_type": "Label",
    "spans_inner_per_type": "Inner label",
    "sentiment_per_type": "Sentiment",
}


def score(
    examples: Iterable[Example], classify: Classify | None = None, intervals: bool = False, **_: Any
) -> dict[str, Any]:
    """Scores the examples, leaving out the scores for which there is no gold annotation.

    intervals: whether to add `"intervals"`, which holds each F1's `Interval` under the same key
    """
    pairs = [(example.predicted, read_gold(example)) for example in examples]
    entities, sentiments = count_entities(pairs), count_sentiments(pairs, classify)
    articles = score_articles(pairs)
    scores = score_entities(entities) | score_sentiment(sentiments) | score_core(articles)
    if intervals:
        scores["intervals"] = (
            entity_intervals(entities) | sentiment_intervals(sentiments) | core_intervals(articles)
        )
    return scores


def make_scorer() -> Callable[..., dict[str, Any]]:
    return score


def add_score_weights(nlp: Language, golds: Sequence[Gold]) -> None:
    """Adds score weights for what the data annotates, unless the config already sets them."""
    defaults = {}
    if is_nested(golds):
        defaults["spans_sc_f"] = 1.0
    if any(gold.sentiments for gold in golds):
        defaults["sentiment_f"] = 1.0
    if any(entity[:2] in gold.sentiments for gold in golds for entity in gold.entities):
        defaults["ents_sentiment_f"] = 0.0
    if any(gold.core is not None for gold in golds):
        defaults["core_total"] = 4.0
    weights = nlp.config["training"]["score_weights"]
    weights.update({name: value for name, value in defaults.items() if name not in weights})

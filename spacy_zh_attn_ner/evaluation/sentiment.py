"""Sentiment scores: on the gold spans, and jointly with the predicted span."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import mean
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.evaluation.entities import Pairs, scorable_entities
from spacy_zh_attn_ner.model.sentiment import Spans, SpanSentiments, argmax
from spacy_zh_attn_ner.util.arrays import Offsets

#: Gives the probability of each sentiment for the given spans of each doc.
type Classify = Callable[[Sequence[Doc], Spans], list[SpanSentiments]]


def score_sentiment(pairs: Pairs, classify: Classify | None) -> dict[str, Any]:
    """Scores sentiment. Without `classify`, a gold span that was missed counts as wrong."""
    if not any(gold.sentiments for _, gold in pairs):
        return {}
    predictions = [_sentiments_of(doc) for doc, _ in pairs]
    scores = _score_with_span(pairs, predictions)
    missed = {
        index: spans
        for index, (_, gold) in enumerate(pairs)
        if (spans := [span for span in gold.sentiments if span not in predictions[index]])
    }
    if classify:
        classified = classify([pairs[index][0] for index in missed], list(missed.values()))
        for index, by_span in zip(missed, classified, strict=True):
            predictions[index] |= {span: argmax(probs) for span, probs in by_span.items()}
    by_text = [
        [(name, predicted.get(span)) for span, name in gold.sentiments.items()]
        for (_, gold), predicted in zip(pairs, predictions, strict=True)
    ]
    by_class = _by_class(by_text)
    scores["sentiment_f"] = mean(each.fscore for each in by_class.values())
    scores["sentiment_acc"] = mean(
        truth == prediction for text in by_text for truth, prediction in text
    )
    if mixed := _by_class(text for text in by_text if len({truth for truth, _ in text}) > 1):
        scores["sentiment_mixed_f"] = mean(each.fscore for each in mixed.values())
    return scores | {"sentiment_per_type": {name: s.to_dict() for name, s in by_class.items()}}


def _sentiments_of(doc: Doc) -> dict[Offsets, str]:
    found = {(ent.start_char, ent.end_char): get_value("sentiment", ent) for ent in doc.ents}
    return {span: name for span, name in found.items() if name}


def _by_class(texts: Iterable[list[tuple[str, str | None]]]) -> dict[str, PRFScore]:
    """The score of each class in the gold, from each text's (gold, predicted) pairs."""
    scores: dict[Any, PRFScore] = defaultdict(PRFScore)
    for truth, prediction in (pair for text in texts for pair in text):
        scores[truth].tp += truth == prediction
        scores[truth].fn += truth != prediction
        scores[prediction].fp += truth != prediction
    return {name: scores[name] for name in sorted(n for n, s in scores.items() if s.tp + s.fn)}


def _score_with_span(pairs: Pairs, predictions: list[dict[Offsets, str]]) -> dict[str, Any]:
    """The F1 of span, label and sentiment together.

    It ignores entities that have no gold sentiment, and texts that have only such entities.
    """
    score = PRFScore()
    for (doc, gold), predicted in zip(pairs, predictions, strict=True):
        unlabelled = {entity for entity in gold.entities if entity[:2] not in gold.sentiments}
        if gold.sentiments or not unlabelled:
            score.score_set(
                {
                    (*ent, predicted.get(ent[:2]))
                    for ent in scorable_entities(doc, gold) - unlabelled
                },
                {(*ent, gold.sentiments[ent[:2]]) for ent in set(gold.entities) - unlabelled},
            )
    return {"ents_sentiment_f": score.fscore} if score.tp + score.fn else {}

"""Sentiment scores: on the gold spans, and jointly with the predicted span."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import mean
from typing import Any, NamedTuple

from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.doc.nesting import all_spans
from spacy_zh_attn_ner.evaluation.bootstrap import class_intervals, f1_interval, macro_f1_interval
from spacy_zh_attn_ner.evaluation.counts import Counts, by_class, has_gold, total
from spacy_zh_attn_ner.evaluation.entities import Pairs, scorable_entities
from spacy_zh_attn_ner.model.sentiment import Spans, SpanSentiments, argmax
from spacy_zh_attn_ner.util.arrays import Offsets

#: Gives the probability of each sentiment for the given spans of each doc.
type Classify = Callable[[Sequence[Doc], Spans], list[SpanSentiments]]


class SentimentCounts(NamedTuple):
    """The hits and errors in each text."""

    on_gold_spans: Counts
    #: Only the texts whose gold spans differ in sentiment.
    mixed: Counts
    with_span: Sequence[PRFScore]


def count_sentiments(pairs: Pairs, classify: Classify | None) -> SentimentCounts:
    """Compares sentiments. Without `classify`, a gold span that was missed counts as wrong."""
    if not any(gold.sentiments for _, gold in pairs):
        return SentimentCounts([], [], [])
    predictions = [_sentiments_of(doc) for doc, _ in pairs]
    with_span = [_count_with_span(*pair, own) for pair, own in zip(pairs, predictions, strict=True)]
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
        _count_classes((name, predicted.get(span)) for span, name in gold.sentiments.items())
        for (_, gold), predicted in zip(pairs, predictions, strict=True)
    ]
    mixed = [text for text in by_text if sum(map(has_gold, text.values())) > 1]
    return SentimentCounts(by_text, mixed, with_span)


def score_sentiment(counts: SentimentCounts) -> dict[str, Any]:
    if not (classes := _gold_classes(counts.on_gold_spans)):
        return {}
    scores: dict[str, Any] = {}
    if has_gold(with_span := total(counts.with_span)):
        scores["ents_sentiment_f"] = with_span.fscore
    scores["sentiment_f"] = mean(each.fscore for each in classes.values())
    # Each gold span is either a hit or a miss of its own class.
    scores["sentiment_acc"] = total(classes.values()).recall
    if mixed := _gold_classes(counts.mixed):
        scores["sentiment_mixed_f"] = mean(each.fscore for each in mixed.values())
    return scores | {"sentiment_per_type": {name: s.to_dict() for name, s in classes.items()}}


def sentiment_intervals(counts: SentimentCounts) -> dict[str, Any]:
    """The interval of each F1 that `score_sentiment` gives."""
    if not counts.on_gold_spans:
        return {}
    classes = class_intervals(counts.on_gold_spans)
    intervals = {
        "sentiment_f": macro_f1_interval(counts.on_gold_spans),
        "sentiment_per_type": {name: each for name, each in classes.items() if each.support},
    }
    if counts.mixed:
        intervals["sentiment_mixed_f"] = macro_f1_interval(counts.mixed)
    if any(map(has_gold, counts.with_span)):
        intervals["ents_sentiment_f"] = f1_interval(counts.with_span)
    return intervals


def _sentiments_of(doc: Doc) -> dict[Offsets, str]:
    found = {(ent.start_char, ent.end_char): get_value("sentiment", ent) for ent in all_spans(doc)}
    return {span: name for span, name in found.items() if name}


def _count_classes(spans: Iterable[tuple[str, str | None]]) -> dict[str, PRFScore]:
    """The score of each class, from the (gold, predicted) pairs of one text."""
    scores: dict[str, PRFScore] = defaultdict(PRFScore)
    for truth, prediction in spans:
        scores[truth].tp += truth == prediction
        scores[truth].fn += truth != prediction
        if prediction is not None:
            scores[prediction].fp += truth != prediction
    return scores


def _gold_classes(counts: Counts) -> dict[str, PRFScore]:
    """The summed score of each class that occurs in the gold."""
    return {name: score for name, own in by_class(counts).items() if has_gold(score := total(own))}


def _count_with_span(doc: Doc, gold: Gold, predicted: dict[Offsets, str]) -> PRFScore:
    """One text's score of span, label and sentiment together.

    It ignores entities that have no gold sentiment, and a text that has only such entities.
    """
    score = PRFScore()
    unlabelled = {entity for entity in gold.all_entities if entity[:2] not in gold.sentiments}
    if gold.sentiments or not unlabelled:
        score.score_set(
            {(*ent, predicted.get(ent[:2])) for ent in scorable_entities(doc, gold) - unlabelled},
            {(*ent, gold.sentiments[ent[:2]]) for ent in set(gold.all_entities) - unlabelled},
        )
    return score

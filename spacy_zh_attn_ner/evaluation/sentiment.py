"""Sentiment on the gold spans, and together with the span."""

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
    """Without `classify`, a gold span that was not found counts as misjudged."""
    if not any(gold.sentiments for _, gold in pairs):
        return {}
    guesses = [_sentiments_of(doc) for doc, _ in pairs]
    scores = _score_with_span(pairs, guesses)
    unfound = {
        index: spans
        for index, (_, gold) in enumerate(pairs)
        if (spans := [span for span in gold.sentiments if span not in guesses[index]])
    }
    if classify:
        classified = classify([pairs[index][0] for index in unfound], list(unfound.values()))
        for index, by_span in zip(unfound, classified, strict=True):
            guesses[index] |= {span: argmax(own) for span, own in by_span.items()}
    by_text = [
        [(name, guessed.get(span)) for span, name in gold.sentiments.items()]
        for (_, gold), guessed in zip(pairs, guesses, strict=True)
    ]
    by_class = _by_class(by_text)
    scores["sentiment_f"] = mean(each.fscore for each in by_class.values())
    scores["sentiment_acc"] = mean(right == guess for text in by_text for right, guess in text)
    if mixed := _by_class(text for text in by_text if len({right for right, _ in text}) > 1):
        scores["sentiment_mixed_f"] = mean(each.fscore for each in mixed.values())
    return scores | {"sentiment_per_type": {name: s.to_dict() for name, s in by_class.items()}}


def _sentiments_of(doc: Doc) -> dict[Offsets, str]:
    found = {(ent.start_char, ent.end_char): get_value("sentiment", ent) for ent in doc.ents}
    return {span: name for span, name in found.items() if name}


def _by_class(texts: Iterable[list[tuple[str, str | None]]]) -> dict[str, PRFScore]:
    """For each class that the gold has."""
    scores: dict[Any, PRFScore] = defaultdict(PRFScore)
    for right, guess in (pair for text in texts for pair in text):
        scores[right].tp += right == guess
        scores[right].fn += right != guess
        scores[guess].fp += right != guess
    return {name: scores[name] for name in sorted(n for n, s in scores.items() if s.tp + s.fn)}


def _score_with_span(pairs: Pairs, guesses: list[dict[Offsets, str]]) -> dict[str, Any]:
    """Entities that have no gold sentiment count for nothing, nor do texts of only such."""
    score = PRFScore()
    for (doc, gold), guessed in zip(pairs, guesses, strict=True):
        unjudged = {entity for entity in gold.entities if entity[:2] not in gold.sentiments}
        if gold.sentiments or not unjudged:
            score.score_set(
                {(*ent, guessed.get(ent[:2])) for ent in scorable_entities(doc, gold) - unjudged},
                {(*ent, gold.sentiments[ent[:2]]) for ent in set(gold.entities) - unjudged},
            )
    return {"ents_sentiment_f": score.fscore} if score.tp + score.fn else {}

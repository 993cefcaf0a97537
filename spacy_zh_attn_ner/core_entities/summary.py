"""A ranked group of mentions, as the plain dict that users get."""

import re
from collections.abc import Iterable

from spacy_zh_attn_ner.core_entities.grouping import Cluster
from spacy_zh_attn_ner.doc import boundaries
from spacy_zh_attn_ner.doc.extensions import CoreEntity
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.model.sentiment import SpanSentiments, argmax

# The most characters of evidence on each side of the mention.
EVIDENCE_REACH = 150
# What a neutral mention's vote is worth, unless the model was taught by whole articles. Most
# mentions are in passing, even of someone who is praised or blamed.
PASSING_VOTE = 0.25
# Scraped articles often have these where their paragraphs ended.
_PARAGRAPH_GAP = re.compile(" {2}")


def describe(
    group: Cluster,
    score: float,
    text: str,
    folded: str,
    sentiments: SpanSentiments,
    by_article: bool,
) -> CoreEntity:
    """Each mention votes, by its confidence, on the name, the label and the sentiment."""
    mentions = group.mentions
    sentiment = (
        _vote(mentions, sentiments, 1.0 if by_article else PASSING_VOTE) if sentiments else None
    )
    evidence = mentions[0]
    if sentiment and sentiment != "neutral":
        evidence = max(mentions, key=lambda m: m.confidence * sentiments[m.offsets][sentiment])
    return {
        "text": group.shown_as or _elect((text[m.start : m.end], m.confidence) for m in mentions),
        "label": _elect((mention.label, mention.confidence) for mention in mentions),
        "sentiment": sentiment,
        "score": score,
        "mentions": _disjoint(mentions),
        "evidence": _sentence_of(evidence, text, folded),
    }


def _vote(mentions: list[Mention], sentiments: SpanSentiments, neutral_weight: float) -> str:
    """Among the sentiments that some mention has."""
    candidates = dict.fromkeys(argmax(sentiments[mention.offsets]) for mention in mentions)
    return _elect(
        (
            name,
            m.confidence
            * sentiments[m.offsets][name]
            * (neutral_weight if name == "neutral" else 1),
        )
        for m in mentions
        for name in candidates
    )


def _elect(votes: Iterable[tuple[str, float]]) -> str:
    totals: dict[str, float] = {}
    for name, weight in votes:
        totals[name] = totals.get(name, 0.0) + weight
    return argmax(totals)


def _disjoint(mentions: list[Mention]) -> list[list[int]]:
    """Where near misses overlap, as 华为 and 华为公司 do, the likelier stays."""
    kept: list[Mention] = []
    for mention in mentions:
        if not kept or kept[-1].end <= mention.start:
            kept.append(mention)
        elif mention.confidence > kept[-1].confidence:
            kept[-1] = mention
    return [[mention.start, mention.end] for mention in kept]


def _sentence_of(mention: Mention, text: str, folded: str) -> str:
    shift = max(0, mention.start - EVIDENCE_REACH)
    start, end = mention.offsets
    near = _PARAGRAPH_GAP.sub("\n\n", folded[shift : mention.end + EVIDENCE_REACH])
    for first, stop in boundaries.sentences(near):
        if shift + first < mention.end and mention.start < shift + stop:
            start, end = min(start, shift + first), max(end, shift + stop)
    return text[start:end].strip().lstrip("\ufeff")

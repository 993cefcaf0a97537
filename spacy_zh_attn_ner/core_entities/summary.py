"""Turns a ranked cluster of mentions into the plain dict that users get."""

from collections.abc import Iterable

from spacy_zh_attn_ner.core_entities.grouping import Cluster
from spacy_zh_attn_ner.doc.boundaries import sentence_around
from spacy_zh_attn_ner.doc.extensions import NEUTRAL, CoreEntity
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.model.sentiment import SpanSentiments, argmax

# What a neutral mention's vote is worth, unless the model was trained on whole articles. Most
# mentions are in passing, even of someone who is praised or blamed.
PASSING_VOTE = 0.25


def describe(
    cluster: Cluster,
    score: float,
    text: str,
    folded: str,
    sentiments: SpanSentiments,
    by_article: bool,
) -> CoreEntity:
    """The cluster as a core entity. Mentions vote, by confidence, on name, label and sentiment."""
    mentions = cluster.mentions
    sentiment = (
        _vote(mentions, sentiments, 1.0 if by_article else PASSING_VOTE) if sentiments else None
    )
    evidence = mentions[0]
    if sentiment and sentiment != NEUTRAL:
        evidence = max(mentions, key=lambda m: m.confidence * sentiments[m.offsets][sentiment])
    return {
        "text": cluster.shown_as
        or _weighted_majority((text[m.start : m.end], m.confidence) for m in mentions),
        "label": _weighted_majority((mention.label, mention.confidence) for mention in mentions),
        "sentiment": sentiment,
        "score": score,
        "mentions": _disjoint(mentions),
        "evidence": text[slice(*sentence_around(folded, *evidence.offsets))]
        .strip()
        .lstrip("\ufeff"),
    }


def _vote(mentions: list[Mention], sentiments: SpanSentiments, neutral_weight: float) -> str:
    """The sentiment with the most weight, among those predicted for some mention."""
    candidates = dict.fromkeys(argmax(sentiments[mention.offsets]) for mention in mentions)
    weights = {NEUTRAL: neutral_weight}
    return _weighted_majority(
        (name, m.confidence * sentiments[m.offsets][name] * weights.get(name, 1))
        for m in mentions
        for name in candidates
    )


def _weighted_majority(votes: Iterable[tuple[str, float]]) -> str:
    """The name with the highest total weight."""
    totals: dict[str, float] = {}
    for name, weight in votes:
        totals[name] = totals.get(name, 0.0) + weight
    return argmax(totals)


def _disjoint(mentions: list[Mention]) -> list[list[int]]:
    """The mentions' offsets. Of two that overlap, as 华为 and 华为公司 do, the likelier stays."""
    kept: list[Mention] = []
    for mention in mentions:
        if not kept or kept[-1].end <= mention.start:
            kept.append(mention)
        elif mention.confidence > kept[-1].confidence:
            kept[-1] = mention
    return [[mention.start, mention.end] for mention in kept]

"""Joins sentences that differ in sentiment, so that a model learns whom each clause speaks of.

Most real sentences have one sentiment, and would teach it to give that to every name in them.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch

from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS, sentences
from spacy_zh_attn_ner.doc.gold import Gold

# How often a text that ends on a sentiment waits for one to follow it.
JOIN_RATE = 0.4
_ENDINGS = SENTENCE_MARKS + " \t\r\n"


def join_opposites(golds: Sequence[Gold]) -> list[Gold]:
    """The batch with some texts joined. One that joins an earlier leaves an empty text behind."""
    joined = list(golds)
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, gold in enumerate(golds):
        opening, closing = _edge_sentiments(gold)
        opposites = next((own for name, own in waiting.items() if own and name != opening), None)
        if opening and opposites:
            earlier = opposites.pop()
            joined[earlier], joined[index] = _join(golds[earlier], gold), Gold("", [], [])
        elif closing and torch.rand(()) < JOIN_RATE:
            waiting[closing].append(index)
    return joined


def _edge_sentiments(gold: Gold) -> tuple[str | None, str | None]:
    """The sentiments of the first and the last sentence, in a text that may be joined.

    An article's mentions were not labelled one by one, and two texts must mark the same labels.
    """
    if not gold.sentiments or gold.core is not None or gold.labels is not None:
        return None, None
    found = list(sentences(f"{gold.text.rstrip(_ENDINGS)}，"))
    first, last = min(gold.sentiments), max(gold.sentiments)
    return (
        gold.sentiments[first] if first[0] < found[0][1] else None,
        gold.sentiments[last] if last[0] >= found[-1][0] else None,
    )


def _join(left: Gold, right: Gold) -> Gold:
    ends = [end for _, end, _ in left.entities] + [end for _, end in left.sentiments]
    cut = max(len(left.text.rstrip(_ENDINGS)), *ends)
    text = f"{left.text[:cut]}，{right.text}"
    left = left.moved(text, lambda start, end: (start, min(end, cut)) if start < cut else None)
    right = right.moved(text, lambda start, end: (cut + 1 + start, cut + 1 + end))
    return left._replace(
        entities=left.entities + right.entities,
        inner=None if left.inner is None or right.inner is None else left.inner + right.inner,
        missing=left.missing + right.missing,
        sentiments={**left.sentiments, **right.sentiments},
        soft_sentiments={**left.soft_sentiments, **right.soft_sentiments},
    )

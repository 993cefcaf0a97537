"""The sentences with the worst errors, drawn by displaCy."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from spacy import displacy

from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS
from spacy_zh_attn_ner.doc.display import displacy_entity
from spacy_zh_attn_ner.doc.nesting import layers_of
from spacy_zh_attn_ner.evaluation.report.comparison import Comparison, LabelledSpan

SHOWN = 25
_PIECE = re.compile(rf"[^{SENTENCE_MARKS}\n]{{0,200}}[{SENTENCE_MARKS}\n]*")


def worst_sentences(comparisons: Sequence[Comparison]) -> list[Comparison]:
    sentences = (
        sentence for each in comparisons if each.badness() for sentence in _sentences(each)
    )
    return [each for each in heapq.nlargest(SHOWN, sentences, Comparison.badness) if each.badness()]


def _sentences(comparison: Comparison) -> Iterator[Comparison]:
    """Splits a comparison into sentences, never inside an entity."""
    within = np.zeros(len(comparison.text) + 1, dtype=bool)
    for start, end, *_ in comparison.wanted + comparison.found:
        within[start + 1 : end] = True
    cuts = {match.end() for match in _PIECE.finditer(comparison.text) if not within[match.end()]}
    for start, end in pairwise(sorted({0, *cuts})):
        sides = (_between(side, start, end) for side in (comparison.wanted, comparison.found))
        yield Comparison(comparison.text[start:end], *sides)


def _between(spans: list[LabelledSpan], start: int, end: int) -> list[LabelledSpan]:
    """The spans that start within `start:end`, with offsets counted from `start`."""
    inside = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [each._replace(start=each.start - start, end=each.end - start) for each in inside]


def draw(text: str, spans: list[LabelledSpan], with_confidence: bool) -> str:
    """The text as displaCy's HTML, once for each depth, with spans coloured by sentiment."""
    return "".join(_draw_layer(text, layer, with_confidence) for layer in layers_of(spans))


def _draw_layer(text: str, spans: list[LabelledSpan], with_confidence: bool) -> str:
    ents = [
        displacy_entity(*span[:4], [f"{span.confidence:.2f}"] if with_confidence else [])
        for span in spans
    ]
    return displacy.render({"text": text.rstrip(), "ents": ents}, "ent", manual=True, jupyter=False)

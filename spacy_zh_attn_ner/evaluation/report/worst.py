"""The sentences with the worst errors, drawn by displaCy."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

import numpy as np
from spacy import displacy

from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS
from spacy_zh_attn_ner.evaluation.report.comparison import Case, Marked

SHOWN = 25
COLOURS = {"positive": "#b7e4c7", "negative": "#f8c1bd", "neutral": "#dde3ea", None: "#fde9b8"}
OWN_CLASS_COLOUR = "#d9ccf0"
_PIECE = re.compile(rf"[^{SENTENCE_MARKS}\n]{{0,200}}[{SENTENCE_MARKS}\n]*")


def worst_sentences(cases: Sequence[Case]) -> list[Case]:
    sentences = (sentence for case in cases if case.badness() for sentence in _sentences(case))
    return [case for case in heapq.nlargest(SHOWN, sentences, Case.badness) if case.badness()]


def _sentences(case: Case) -> Iterator[Case]:
    within = np.zeros(len(case.text) + 1, dtype=bool)
    for start, end, *_ in case.wanted + case.found:
        within[start + 1 : end] = True
    cuts = {match.end() for match in _PIECE.finditer(case.text) if not within[match.end()]}
    for start, end in pairwise(sorted({0, *cuts})):
        sides = (_between(side, start, end) for side in (case.wanted, case.found))
        yield Case(case.text[start:end], *sides)


def _between(marks: list[Marked], start: int, end: int) -> list[Marked]:
    own = marks[bisect_left(marks, (start,)) : bisect_left(marks, (end,))]
    return [each._replace(start=each.start - start, end=each.end - start) for each in own]


def draw(text: str, marks: list[Marked], with_confidence: bool) -> str:
    ents = []
    for start, end, label, sentiment, confidence in marks:
        words = [label, sentiment, f"{confidence:.2f}" if with_confidence else None]
        # displaCy escapes the text, but not the label.
        caption = escape(" · ".join(filter(None, words)))
        colour = COLOURS.get(sentiment, OWN_CLASS_COLOUR)
        ents.append({"start": start, "end": end, "label": caption, "params": {"bg": colour}})
    return displacy.render({"text": text.rstrip(), "ents": ents}, "ent", manual=True, jupyter=False)

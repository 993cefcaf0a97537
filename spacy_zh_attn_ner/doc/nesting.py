"""Entities inside other entities. `doc.ents` has the outermost, and `doc.spans["sc"]` has all."""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, Span

#: The key that spaCy's `spancat` and `spacy evaluate` use.
SPANS_KEY = "sc"
#: The most entities that one character may lie in.
MAX_DEPTH = 8


def parents_of[T: tuple[Any, ...]](spans: Iterable[T]) -> dict[T, T | None]:
    """The span that each lies directly within, in order of position, parents first.

    Each span starts with its offsets. One that crosses or repeats an earlier one is left out.
    """
    parents: dict[T, T | None] = {}
    around: list[T] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        while around and around[-1][1] <= span[0]:
            around.pop()
        if not around or (span[1] <= around[-1][1] and span[:2] != around[-1][:2]):
            parents[span] = around[-1] if around else None
            around.append(span)
    return parents


def layers_of[T: tuple[Any, ...]](spans: Iterable[T]) -> list[list[T]]:
    """The outermost spans, then those directly within them, and so on. The first may be empty."""
    layers: list[list[T]] = [[]]
    depths: dict[T | None, int] = {None: -1}
    for span, parent in parents_of(spans).items():
        depths[span] = depth = depths[parent] + 1
        layers += [[]] * (depth == len(layers))
        layers[depth].append(span)
    return layers


def inner_spans(doc: Doc) -> list[Span] | None:
    """The entities inside `doc.ents`, or None if the doc does not say whether there are any.

    A group that lacks one of `doc.ents` is some other component's.
    """
    if SPANS_KEY not in doc.spans:
        return None
    spans = {(span.start, span.end, span.label): span for span in doc.spans[SPANS_KEY]}
    outermost = dict.fromkeys((ent.start, ent.end, ent.label) for ent in doc.ents)
    if not outermost.keys() <= spans.keys():
        return None
    held = set(outermost)
    for key, parent in parents_of(outermost | spans).items():
        held |= {key} if parent in held else set()
    return [spans[key] for key in parents_of(held) if key not in outermost]


def all_spans(doc: Doc) -> list[Span]:
    """Every entity, in order of position, each before those inside it."""
    spans = [*doc.ents, *(inner_spans(doc) or ())]
    return sorted(spans, key=lambda span: (span.start, -span.end))

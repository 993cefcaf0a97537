"""From the network's scores to entities on Docs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc, Span
from torch import Tensor

from spacy_zh_attn_ner import tags
from spacy_zh_attn_ner.arrays import Mask
from spacy_zh_attn_ner.attributes import set_value
from spacy_zh_attn_ner.features.stream import SegmentedStream, Stream
from spacy_zh_attn_ner.nn.crf import Chain

# spaCy's values of ENT_IOB.
_INSIDE, _BEGIN = 1, 3
# Stands in the table of tokens for the line break between two texts.
_SEPARATOR = np.zeros((1, 2), dtype=np.uint64)


class Scores(NamedTuple):
    stream: SegmentedStream
    emissions: Tensor  # (position, tag)
    transitions: Tensor  # (from, to)


class Found(NamedTuple):
    """An entity, in token indices."""

    start: int
    end: int
    label: int
    confidence: float


class _Tokens:
    """The tokens of a batch in one table, with a row for the line break after each doc."""

    def __init__(self, docs: Sequence[Doc], stream: Stream) -> None:
        rows = [part for doc in docs for part in (doc.to_array([IDX, ENT_IOB]), _SEPARATOR)]
        offsets, iob = np.concatenate(rows).astype(np.int64).T
        first_rows = np.cumsum([0, *(len(doc) + 1 for doc in docs)])
        self.doc = np.repeat(np.arange(len(docs)), np.diff(first_rows))
        self.index_in_doc = np.arange(len(offsets)) - first_rows[self.doc]
        # An incoming O is no constraint: `entity_ruler` sets it on all that it does not match.
        self.is_preset = (iob == _BEGIN) | (iob == _INSIDE)
        offsets += stream.text_starts[self.doc]
        offsets[first_rows[1:] - 1] = stream.text_starts[1:] - 1
        #: The row that each position of the stream lies in.
        self.at = offsets.searchsorted(stream.offsets, side="right") - 1


def decode(docs: Sequence[Doc], scores: Scores, keep_presets: bool) -> list[list[Found]]:
    """Each doc's best entities that fall on token edges and, if asked, avoid those it has."""
    if not docs:
        return []
    tokens = _Tokens(docs, scores.stream)
    chain = Chain(scores.emissions, scores.transitions, _allowed_tags(scores, tokens, keep_presets))
    path = chain.best_path()
    firsts, lasts, labels = tags.to_spans(path)
    found: list[list[Found]] = [[] for _ in docs]
    if len(firsts):
        starts, ends = (tokens.index_in_doc[tokens.at[edge]] for edge in (firsts, lasts))
        confidences = chain.span_marginals(path, firsts, lasts)
        columns = tokens.doc[tokens.at[firsts]], starts, ends + 1, labels, confidences
        for owner, *entity in zip(*(column.tolist() for column in columns), strict=True):
            found[owner].append(Found(*entity))
    return found


def _allowed_tags(scores: Scores, tokens: _Tokens, keep_presets: bool) -> Mask:
    kept = tokens.is_preset & keep_presets
    edges = np.concatenate([[True], np.diff(tokens.at) > 0, [True]])
    allowed = tags.allow(
        len(scores.transitions), scores.stream.line_breaks | kept[tokens.at], edges
    )
    # A preset emoji has no position to force to O, so we bar the way across it.
    tags.forbid_continuing(allowed, np.flatnonzero(np.diff(np.cumsum(kept)[tokens.at])) + 1)
    return allowed


def set_entities(doc: Doc, found: Sequence[Found], labels: Sequence[str]) -> None:
    """Add the entities. Those that the doc had stay whole, unless a new one overlaps them."""
    spans = [Span(doc, start, end, labels[label]) for start, end, label, _ in found]
    kept, blocked = _make_room(doc, spans) if doc.has_annotation(ENT_IOB) else ([], [])
    doc.set_ents([*kept, *spans], blocked=blocked)
    for span, entity in zip(spans, found, strict=True):
        set_value("confidence", span, entity.confidence)


def _make_room(doc: Doc, spans: Sequence[Span]) -> tuple[list[Span], list[Span]]:
    """Clear the entities in the way of `spans`. Returns the others, and the blocked tokens."""
    taken = {index for span in spans for index in range(span.start, span.end)}
    kept = []
    for ent in doc.ents:
        if taken.isdisjoint(range(ent.start, ent.end)):
            kept.append(ent)
        else:
            for token in ent:
                token.ent_id = token.ent_kb_id = 0
    begins = np.flatnonzero(doc.to_array(ENT_IOB) == _BEGIN).tolist()
    return kept, [doc[i : i + 1] for i in begins if not doc[i].ent_type and i not in taken]

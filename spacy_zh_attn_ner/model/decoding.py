"""From the network's scores to entities on Docs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.doc.extensions import get_value, store
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.doc.tokenizer import Iob
from spacy_zh_attn_ner.features.packing import Stream
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.model.scores import Scores
from spacy_zh_attn_ner.nn.crf import Chain
from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask

# Stands in the table of tokens for the line break between two texts.
_SEPARATOR = np.zeros((1, 2), dtype=np.uint64)


class Found(NamedTuple):
    """An entity, in token indices."""

    start: int
    end: int
    label: str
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
        self.is_preset = (iob == Iob.BEGIN) | (iob == Iob.INSIDE)
        offsets += stream.text_starts[self.doc]
        offsets[first_rows[1:] - 1] = stream.text_starts[1:] - 1
        #: The row that each position of the stream lies in.
        self.at = offsets.searchsorted(stream.offsets, side="right") - 1


class Decoder:
    """Keeps entities on token edges and, if asked, off those that the docs have."""

    def __init__(self, docs: Sequence[Doc], scores: Scores, keep_presets: bool) -> None:
        self.n_docs = len(docs)
        self.tokens = _Tokens(docs, scores.batch.stream)
        allowed = _allowed_tags(scores, self.tokens, keep_presets)
        self.chain = Chain(scores.emissions, scores.transitions, allowed)

    def best_entities(self, codec: Codec) -> list[list[Found]]:
        tokens, path = self.tokens, self.chain.best_path()
        firsts, lasts, kinds = tags.to_spans(path)
        found: list[list[Found]] = [[] for _ in range(self.n_docs)]
        if len(firsts):
            starts, ends = (tokens.index_in_doc[tokens.at[edge]] for edge in (firsts, lasts))
            confidences = self._confidences(codec, path, firsts, lasts)
            columns = tokens.doc[tokens.at[firsts]], starts, ends + 1, kinds, confidences
            for owner, start, end, kind, chance in zip(*(c.tolist() for c in columns), strict=True):
                found[owner].append(Found(start, end, codec.labels[codec.kinds[kind][0]], chance))
        return found

    def _confidences(self, codec: Codec, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """Of the span and its label, whichever sentiment the tags spell."""
        if codec.kinds_per_label == 1:
            return self.chain.span_marginals(path, firsts, lasts)
        paths = (tags.recolour(path, np.array(kinds)) for kinds in codec.recolourings())
        return np.minimum(sum(self.chain.span_marginals(each, firsts, lasts) for each in paths), 1)


def _allowed_tags(scores: Scores, tokens: _Tokens, keep_presets: bool) -> Mask:
    kept = tokens.is_preset & keep_presets
    edges = np.concatenate([[True], np.diff(tokens.at) > 0, [True]])
    allowed = tags.allow(
        len(scores.transitions), scores.batch.stream.line_breaks | kept[tokens.at], edges
    )
    if kept.any():
        # A preset emoji has no position to force to O, so we bar the way across it.
        tags.forbid_continuing(allowed, np.flatnonzero(np.diff(np.cumsum(kept)[tokens.at])) + 1)
    return allowed


def set_entities(doc: Doc, found: Sequence[Found]) -> tuple[list[Mention], list[Mention]]:
    """Add the entities. Those that the doc had stay whole, unless a new one overlaps them.

    Returns the entities that stayed, and the new ones.
    """
    spans = [Span(doc, start, end, label) for start, end, label, _ in found]
    kept, blocked = _make_room(doc, spans) if doc.has_annotation(ENT_IOB) else ([], [])
    doc.set_ents([*kept, *spans], blocked=blocked)
    added = [
        Mention(span.start_char, span.end_char, entity.label, entity.confidence)
        for span, entity in zip(spans, found, strict=True)
    ]
    for start, end, label, confidence, _ in added:
        store(doc.user_data, start, end, label, confidence=confidence)
    return list(map(_as_mention, kept)), added


def _as_mention(preset: Span) -> Mention:
    confidence = get_value("confidence", preset) or 1.0
    return Mention(preset.start_char, preset.end_char, preset.label_, confidence, preset.ent_id_)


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
    begins = np.flatnonzero(doc.to_array(ENT_IOB) == Iob.BEGIN).tolist()
    return kept, [doc[i : i + 1] for i in begins if not doc[i].ent_type and i not in taken]

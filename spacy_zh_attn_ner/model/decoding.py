"""Decodes the network's scores into entities."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.boundaries import bracket_pairs
from spacy_zh_attn_ner.doc.tokenizer import Iob
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.scores import Scores
from spacy_zh_attn_ner.nn.crf import ChainCRF
from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask

# Stands in the table of tokens for the line break between two texts.
_SEPARATOR = np.zeros((1, 2), dtype=np.uint64)


class TokenEntity(NamedTuple):
    """An entity, in token indices."""

    start: int
    end: int
    label: str
    confidence: float


class Constraints(NamedTuple):
    """What the component's settings demand of every entity."""

    keep_presets: bool
    split_latin_words: bool
    split_brackets: bool
    #: Each match, in the folded text, must lie within one entity.
    patterns: Sequence[re.Pattern[str]]


class _Tokens:
    """The tokens of a batch in one table, with a row for the line break after each doc."""

    def __init__(self, docs: Sequence[Doc], packed: PackedTexts) -> None:
        rows = [part for doc in docs for part in (doc.to_array([IDX, ENT_IOB]), _SEPARATOR)]
        offsets, iob = np.concatenate(rows).astype(np.int64).T
        first_rows = np.cumsum([0, *(len(doc) + 1 for doc in docs)])
        self.doc = np.repeat(np.arange(len(docs)), np.diff(first_rows))
        self.index_in_doc = np.arange(len(offsets)) - first_rows[self.doc]
        # An incoming O is no constraint: `entity_ruler` sets it on all that it does not match.
        self.is_preset = (iob == Iob.BEGIN) | (iob == Iob.INSIDE)
        offsets += packed.text_starts[self.doc]
        offsets[first_rows[1:] - 1] = packed.text_starts[1:] - 1
        #: The row that each position of the packed texts lies in.
        self.at = offsets.searchsorted(packed.offsets, side="right") - 1


class Decoder:
    """Decodes a batch with its CRF, keeping entities on token edges and to the constraints."""

    def __init__(self, docs: Sequence[Doc], scores: Scores, constraints: Constraints) -> None:
        self.packed = scores.batch.packed
        self.tokens = _Tokens(docs, scores.batch.packed)
        allowed = _allowed_tags(scores, self.tokens, constraints)
        self.crf = ChainCRF(scores.emissions, scores.transitions, allowed)
        self.path = self.crf.best_path()
        if not constraints.split_brackets:
            self._keep_brackets_together()

    def _keep_brackets_together(self) -> None:
        """Bars from entities each bracket that one took without its partner, and decodes again."""
        pairs = np.array(list(bracket_pairs(self.packed.text)), dtype=np.int64).reshape(-1, 2)
        while len(pairs):
            entities = tags.number_entities(self.path)[pairs]
            halves = pairs[(entities > 0) & (entities != entities[:, ::-1])]
            if not tags.require_outside(self.crf.allowed, halves):
                return
            self.path = self.crf.best_path()

    def best_entities(self, scheme: LabelScheme) -> list[list[TokenEntity]]:
        """Each doc's entities on the Viterbi path."""
        tokens, path = self.tokens, self.path
        firsts, lasts, types = tags.to_spans(path)
        found: list[list[TokenEntity]] = [[] for _ in self.packed.texts]
        if len(firsts):
            starts, ends = (tokens.index_in_doc[tokens.at[edge]] for edge in (firsts, lasts))
            confidences = self._confidences(scheme, path, firsts, lasts)
            columns = tokens.doc[tokens.at[firsts]], starts, ends + 1, types, confidences
            for index, start, end, type_, confidence in zip(
                *(c.tolist() for c in columns), strict=True
            ):
                if scaling := scheme.scalings.get(label := scheme.label_of(type_)):
                    confidence = scaling(confidence)
                found[index].append(TokenEntity(start, end, label, confidence))
        return found

    def _confidences(self, scheme: LabelScheme, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """The marginal of each span and its label, summed over the sentiments of joint tags."""
        if scheme.types_per_label == 1:
            return self.crf.span_marginals(path, firsts, lasts)
        paths = (tags.retype(path, np.array(types)) for types in scheme.types_by_sentiment())
        return np.minimum(sum(self.crf.span_marginals(each, firsts, lasts) for each in paths), 1)


def _allowed_tags(scores: Scores, tokens: _Tokens, constraints: Constraints) -> Mask:
    """The tags that token edges, line breaks and the constraints allow.

    Returns: (position, tag)
    """
    packed, kept = scores.batch.packed, tokens.is_preset & constraints.keep_presets
    edges = np.concatenate([[True], np.diff(tokens.at) > 0, [True]])
    if not constraints.split_latin_words:
        edges[:-1] &= ~packed.inside_latin_word()
    allowed = tags.allow(len(scores.transitions), packed.line_breaks | kept[tokens.at], edges)
    if kept.any():
        # A preset emoji has no position to force to O, so we bar the way across it.
        tags.forbid_continuing(allowed, np.flatnonzero(np.diff(np.cumsum(kept)[tokens.at])) + 1)
    for start, end in packed.find(constraints.patterns):
        tags.require_entity(allowed, start, end, edges)
    return allowed

"""Decodes the network's scores into entities."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.boundaries import bracket_pairs
from spacy_zh_attn_ner.doc.nesting import MAX_DEPTH
from spacy_zh_attn_ner.features.folding import Codes, to_text
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.interiors import Interiors
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.platt import PlattScaling
from spacy_zh_attn_ner.model.scores import InnerScores, Scores
from spacy_zh_attn_ner.model.tokens import TokenTable
from spacy_zh_attn_ner.nn.crf import ChainCRF
from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask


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


class _Spans(NamedTuple):
    """Entities as positions, the last inclusive. Each field is (span,)."""

    firsts: Ints
    lasts: Ints
    types: Ints
    marginals: Floats

    def where(self, mask: Mask) -> _Spans:
        return _Spans(self.firsts[mask], self.lasts[mask], self.types[mask], self.marginals[mask])


class Decoder:
    """Decodes a batch with its CRF, keeping entities on token edges and to the constraints."""

    def __init__(self, docs: Sequence[Doc], scores: Scores, constraints: Constraints) -> None:
        self.packed, self.inner, self.constraints = scores.batch.packed, scores.inner, constraints
        self.tokens = TokenTable(docs, self.packed)
        #: (position + 1,), true before a position at which an entity may start.
        self.edges = self.tokens.edges
        if not constraints.split_latin_words:
            self.edges[:-1] &= ~self.packed.inside_latin_word()
        self.crf = ChainCRF(scores.emissions, scores.transitions, self._allowed_tags(scores))
        self.path = self._best_path(self.crf, self.packed.codes)

    def keep_docs(self, indices: Sequence[int]) -> None:
        """Drops the other docs' entities, whose confidences then cost nothing."""
        self.path *= np.isin(self.tokens.doc[self.tokens.at], indices)

    def best_entities(self, scheme: LabelScheme) -> list[list[TokenEntity]]:
        """Each doc's entities on the Viterbi path, and then those that the inner CRF finds."""
        found: list[list[TokenEntity]] = [[] for _ in self.packed.texts]
        spans = _best_spans(self.crf, self.path, self.packed.line_breaks, scheme)
        self._add(found, spans, scheme, scheme.scalings)
        for _ in range(MAX_DEPTH - 1):
            if not (self.inner and len(spans.firsts)):
                break
            spans = self._spans_inside(spans, self.inner, scheme)
            self._add(found, spans, scheme, scheme.inner_scalings)
        return found

    def _spans_inside(self, parents: _Spans, scores: InnerScores, scheme: LabelScheme) -> _Spans:
        interiors = Interiors.of(*parents.where(parents.firsts < parents.lasts)[:3])
        positions, line_breaks = interiors.positions, interiors.line_breaks
        allowed = tags.allow(scheme.n_tags, line_breaks, np.append(self.edges[positions], True))
        crf = ChainCRF(interiors.emissions(scores), scores.transitions, allowed)
        path = self._best_path(crf, self.packed.codes[positions])
        spans = _best_spans(crf, path, line_breaks, scheme)
        # One that fills its parent would share the parent's extensions.
        spans = spans.where(~(line_breaks[spans.firsts - 1] & line_breaks[spans.lasts + 1]))
        return spans._replace(firsts=positions[spans.firsts], lasts=positions[spans.lasts])

    def _best_path(self, crf: ChainCRF, codes: Codes) -> Ints:
        """Bars from entities each bracket that one took without its partner, and decodes again."""
        path = crf.best_path()
        is_free = self.constraints.split_brackets or not np.count_nonzero(path)
        pairs = [] if is_free else list(bracket_pairs(to_text(codes)))
        while pairs:
            entities = tags.number_entities(path)[table := np.array(pairs)]
            halves = table[(entities > 0) & (entities != entities[:, ::-1])]
            if not tags.require_outside(crf.allowed, halves):
                break
            path = crf.best_path()
        return path

    def _add(
        self,
        found: list[list[TokenEntity]],
        spans: _Spans,
        scheme: LabelScheme,
        scalings: Mapping[str, PlattScaling],
    ) -> None:
        tokens = self.tokens
        if not len(spans.firsts):
            return
        (docs, firsts), (_, lasts) = (tokens.locate(tokens.at[edge]) for edge in spans[:2])
        columns = docs, firsts, lasts, spans.types.tolist(), spans.marginals.tolist()
        for index, first, last, type_, marginal in zip(*columns, strict=True):
            scaling = scalings.get(label := scheme.label_of(type_))
            confidence = scaling(marginal) if scaling else marginal
            found[index].append(TokenEntity(first, last + 1, label, confidence))

    def _allowed_tags(self, scores: Scores) -> Mask:
        """The tags that token edges, line breaks and the constraints allow.

        Returns: (position, tag)
        """
        at, is_preset, outside = self.tokens.at, self.tokens.is_preset, self.packed.line_breaks
        n_tags = scores.transitions.shape[0]
        if self.constraints.keep_presets and np.count_nonzero(is_preset):
            allowed = tags.allow(n_tags, outside | is_preset[at], self.edges)
            # A preset emoji has no position to force to O, so we bar the way across it.
            tags.forbid_continuing(allowed, np.flatnonzero(np.diff(is_preset.cumsum()[at])) + 1)
        else:
            allowed = tags.allow(n_tags, outside, self.edges)
        for start, end in self.packed.find(self.constraints.patterns):
            tags.require_entity(allowed, start, end, self.edges)
        return allowed


class Unaided:
    """What the model would find in docs if they had no entities yet. Few batches need that."""

    def __init__(self, scores: Scores, constraints: Constraints, scheme: LabelScheme) -> None:
        self._scores, self._constraints, self._scheme = scores, constraints, scheme
        self._found: dict[int, list[TokenEntity]] = {}

    def of(self, indices: Iterable[int]) -> dict[int, list[TokenEntity]]:
        """The entities of some docs, by their index in the batch."""
        wanted = list(indices)
        if new := [index for index in wanted if index not in self._found]:
            decoder = Decoder(self._scores.batch.docs, self._scores, self._constraints)
            decoder.keep_docs(new)
            found = decoder.best_entities(self._scheme)
            self._found |= {index: found[index] for index in new}
        return {index: self._found[index] for index in wanted}


def _best_spans(crf: ChainCRF, path: Ints, line_breaks: Mask, scheme: LabelScheme) -> _Spans:
    """The spans on the path. A marginal is summed over the sentiments of joint tags."""
    firsts, lasts, types = tags.to_spans(path)
    if not len(firsts):
        return _Spans(firsts, lasts, types, np.empty(0))
    # Only the lines that have a span need the forward-backward algorithm.
    lines = line_breaks.cumsum()
    has_span = np.zeros(lines[-1] + 1, dtype=bool)
    has_span[lines[firsts]] = has_span[-1] = True
    moved = (kept := has_span[lines]).cumsum() - 1
    crf, paths = crf.at(kept), [path[kept]]
    if scheme.types_per_label > 1:
        paths = [tags.retype(paths[0], np.array(each)) for each in scheme.types_by_sentiment()]
    marginals = sum(crf.span_marginals(each, moved[firsts], moved[lasts]) for each in paths)
    return _Spans(firsts, lasts, types, np.minimum(marginals, 1))

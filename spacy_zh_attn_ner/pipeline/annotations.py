"""The steps that put a batch's predictions on its Docs, in the order that they run."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.attrs import DEP, ENT_IOB, SENT_START
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.core_entities.ranking import Ranked, Ranker
from spacy_zh_attn_ner.core_entities.summary import describe
from spacy_zh_attn_ner.doc.extensions import LISTED_KEY, get_value, set_core, store
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.doc.nesting import SPANS_KEY, all_spans, parents_of
from spacy_zh_attn_ner.doc.tokenizer import Iob
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.model.candidates import candidate_mentions
from spacy_zh_attn_ner.model.decoding import Decoder, TokenEntity, Unaided
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.sentiment import Spans, SpanSentiments, argmax
from spacy_zh_attn_ner.model.tokens import TokenTable
from spacy_zh_attn_ner.util.arrays import Ints, Offsets

_PERSON_LABEL = re.compile(r"PER(SON|\.NAM)?|name|人名|人物", re.IGNORECASE)
# In tokens, as in 欧阳小米. A longer name is a foreign one, whose parts stand for it.
_MAX_PERSON_LENGTH = 4


class Entities(NamedTuple):
    """The entities of one doc."""

    preset: list[Mention]
    predicted: list[Mention]
    #: Those under the threshold. They are not set, but they are masked as names.
    rejected: list[Mention]
    #: Those that were predicted inside others.
    inner: list[Mention]

    @classmethod
    def of(cls, doc: Doc, spans: Collection[Offsets]) -> Self:
        """The entities that a doc has already, and other `spans` as entities with no label."""
        preset = list(map(_as_mention, all_spans(doc)))
        others = sorted(set(spans) - {mention.offsets for mention in preset})
        return cls(preset + [Mention(start, end, "", 1.0) for start, end in others], [], [], [])

    @property
    def all(self) -> list[Mention]:
        return self.preset + self.predicted + self.inner

    def without(self, labels: Collection[str]) -> Entities:
        return Entities(*(_without(labels, each) for each in self)) if labels else self


def release_parts_of_names(docs: Sequence[Doc], unaided: Unaided) -> None:
    """Undoes a dictionary's match inside a person's name, as of 小米 in 王小米.

    No list of words has every person, so only the model can tell.
    """
    matches = [doc.user_data.pop(LISTED_KEY, None) for doc in docs]
    for index, found in unaided.of(i for i, listed in enumerate(matches) if listed).items():
        doc, listed = docs[index], matches[index]
        parts = {
            (first, stop)
            for start, end, label, confidence in found
            if end - start <= _MAX_PERSON_LENGTH
            and confidence > 0.5
            and _PERSON_LABEL.fullmatch(label)
            for first, stop in combinations(range(start, end + 1), 2)
            if stop - first < end - start
        }
        for start, end in parts.intersection(listed):
            doc.set_ents([], outside=[doc[start:end]], default="unmodified")
            for token in doc[start:end]:
                token.ent_id = 0


def set_entities(
    docs: Sequence[Doc], found: Sequence[Sequence[TokenEntity]], threshold: float, is_nested: bool
) -> list[Entities]:
    """Adds the entities that reach `threshold`. A preset stays, unless a new one overlaps it."""
    pairs = zip(docs, found, strict=True)
    return [_add_entities(doc, own, threshold, is_nested) for doc, own in pairs]


def rank_entities(
    ranker: Ranker,
    entities: Sequence[Entities],
    decoder: Decoder,
    scheme: LabelScheme,
    ignored: Collection[str],
) -> list[Ranked]:
    """Each doc's core entities. Only a fitted ranker knows what a near miss is worth."""
    packed, candidates = decoder.packed, [own.predicted for own in entities]
    if ranker.weights is not None:
        candidates = candidate_mentions(decoder.crf, packed, scheme, ignored)
    return [
        ranker.rank(packed.folded(index), own.preset + candidates[index], packed.folding)
        for index, own in enumerate(entities)
    ]


def spans_of(entities: Sequence[Entities], ranked: Sequence[Ranked]) -> Spans:
    """The spans that need a sentiment: the entities, and the mentions of core entities."""
    spans = []
    for own, core in zip(entities, ranked, strict=True):
        mentions = own.all + [m for cluster, _ in core for m in cluster.mentions]
        spans.append(dict.fromkeys(mention.offsets for mention in mentions))
    return spans


def set_sentiments(
    docs: Sequence[Doc], entities: Sequence[Entities], sentiments: Sequence[SpanSentiments]
) -> None:
    for doc, own, by_span in zip(docs, entities, sentiments, strict=True):
        for start, end, label, *_ in own.all if by_span else ():
            values = {
                "sentiment": argmax(scores := by_span[start, end]),
                "sentiment_scores": scores,
            }
            store(doc.user_data, start, end, label, **values)


def set_core_entities(
    docs: Sequence[Doc],
    packed: PackedTexts,
    ranker: Ranker,
    ranked: Sequence[Ranked],
    sentiments: Sequence[SpanSentiments],
) -> None:
    is_fitted = ranker.weights is not None
    for index, (doc, core, by_span) in enumerate(zip(docs, ranked, sentiments, strict=True)):
        text, folded = packed.texts[index], packed.folded(index)
        set_core(doc, [describe(*each, text, folded, by_span, is_fitted) for each in core])


def set_sentence_starts(docs: Sequence[Doc], tokens: TokenTable, sentences: Ints) -> None:
    """Starts a sentence after each sentence's end, outside entities. What is set already stays.

    Blanks between two sentences go with the first, as does a token that is in both.

    sentences: (sentence, 2), as positions
    """
    flags: Any = tokens.sentence_flags.copy()
    is_unset = flags == 0
    flags[is_unset] = -1
    if len(sentences) > 1:
        rows, previous = tokens.at[sentences[:, 0] - 1] + 1, -1
        rows = np.maximum(rows, tokens.at[sentences[:, 0]])
        for row, index, start in zip(rows.tolist(), *tokens.locate(rows), strict=True):
            doc = docs[index]
            if index == previous and start < len(doc) and is_unset[row]:
                flags[row] = -1 if doc[start].ent_iob == Iob.INSIDE else 1
            previous = index
    flags = flags.view(np.uint64)
    for doc, first in zip(docs, tokens.first_rows.tolist(), strict=False):
        if len(doc) and not doc.has_annotation(DEP):
            doc.from_array([SENT_START], flags[first : first + len(doc)])


def overlapping(
    doc: Doc, mentions: Sequence[Mention], entities: Sequence[TokenEntity]
) -> list[Offsets]:
    """The offsets of the mentions that overlap one of the entities."""
    is_covered = np.zeros(doc[-1].idx + len(doc[-1]) if mentions else 0, dtype=bool)
    for span in (doc[start:end] for start, end, *_ in entities):
        is_covered[span.start_char : span.end_char] = True
    return [each.offsets for each in mentions if is_covered[each.start : each.end].any()]


def _without(labels: Collection[str], mentions: Sequence[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.label not in labels]


def _add_entities(
    doc: Doc, found: Sequence[TokenEntity], threshold: float, is_nested: bool
) -> Entities:
    entities = Entities([], [], [], [])
    spans: list[Span] = []
    inner: list[Span] = []
    # One whose parent is under the threshold becomes an outermost one.
    parents = parents_of(e for e in found if e.confidence >= threshold) if is_nested else {}
    for entity in found:
        span = Span(doc, entity.start, entity.end, entity.label)
        mention = Mention(span.start_char, span.end_char, entity.label, entity.confidence)
        if entity.confidence < threshold:
            entities.rejected.append(mention)
            continue
        (inner if parents.get(entity) else spans).append(span)
        (entities.inner if parents.get(entity) else entities.predicted).append(mention)
        store(doc.user_data, *mention[:3], confidence=entity.confidence)
    earlier = list(doc.spans.get(SPANS_KEY, ())) if is_nested else []
    kept, blocked = _clear_overlaps(doc, spans) if doc.has_annotation(ENT_IOB) else ([], [])
    doc.set_ents([*kept, *spans], blocked=blocked)
    entities.preset.extend(map(_as_mention, kept))
    if is_nested:
        entities.predicted.sort()
        _set_group(doc, [*earlier, *kept, *spans, *inner])
    return entities


def _set_group(doc: Doc, spans: Sequence[Span]) -> None:
    distinct = {(span.start, -span.end, span.label): span for span in spans}
    doc.spans[SPANS_KEY] = [distinct[key] for key in sorted(distinct)]


def _as_mention(preset: Span) -> Mention:
    confidence = get_value("confidence", preset) or 1.0
    return Mention(preset.start_char, preset.end_char, preset.label_, confidence, preset.ent_id_)


def _clear_overlaps(doc: Doc, spans: Sequence[Span]) -> tuple[list[Span], list[Span]]:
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

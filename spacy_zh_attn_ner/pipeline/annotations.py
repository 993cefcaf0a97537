"""The steps that put a batch's predictions on its Docs, in the order that they run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.core_entities.ranking import Ranked, Ranker
from spacy_zh_attn_ner.core_entities.summary import describe
from spacy_zh_attn_ner.doc.extensions import get_value, set_core, store
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.doc.tokenizer import Iob
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.model.candidates import candidate_mentions
from spacy_zh_attn_ner.model.decoding import Decoder, TokenEntity
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.sentiment import Spans, SpanSentiments, argmax


class Entities(NamedTuple):
    """The entities of one doc."""

    preset: list[Mention]
    predicted: list[Mention]


def set_entities(
    docs: Sequence[Doc], found: Sequence[Sequence[TokenEntity]], threshold: float
) -> list[Entities]:
    """Adds those that reach `threshold`. A preset entity stays, unless a new one overlaps it."""
    return [
        _add_entities(doc, [entity for entity in own if entity.confidence >= threshold])
        for doc, own in zip(docs, found, strict=True)
    ]


def rank_entities(
    ranker: Ranker, entities: Sequence[Entities], decoder: Decoder, scheme: LabelScheme
) -> list[Ranked]:
    """Each doc's core entities. Only a fitted ranker knows what a near miss is worth."""
    packed, candidates = decoder.packed, [own.predicted for own in entities]
    if ranker.weights is not None:
        candidates = candidate_mentions(decoder.crf, packed, scheme)
    return [
        ranker.rank(packed.folded(index), own.preset + candidates[index], packed.folding)
        for index, own in enumerate(entities)
    ]


def spans_of(entities: Sequence[Entities], ranked: Sequence[Ranked]) -> Spans:
    """The spans that need a sentiment: the entities, and the mentions of core entities."""
    spans = []
    for own, core in zip(entities, ranked, strict=True):
        mentions = own.preset + own.predicted + [m for cluster, _ in core for m in cluster.mentions]
        spans.append(dict.fromkeys(mention.offsets for mention in mentions))
    return spans


def set_sentiments(
    docs: Sequence[Doc], entities: Sequence[Entities], sentiments: Sequence[SpanSentiments]
) -> None:
    for doc, own, by_span in zip(docs, entities, sentiments, strict=True):
        for start, end, label, *_ in own.preset + own.predicted if by_span else ():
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


def _add_entities(doc: Doc, found: Sequence[TokenEntity]) -> Entities:
    spans = [Span(doc, start, end, label) for start, end, label, _ in found]
    kept, blocked = _make_room(doc, spans) if doc.has_annotation(ENT_IOB) else ([], [])
    doc.set_ents([*kept, *spans], blocked=blocked)
    added = [
        Mention(span.start_char, span.end_char, entity.label, entity.confidence)
        for span, entity in zip(spans, found, strict=True)
    ]
    for start, end, label, confidence, _ in added:
        store(doc.user_data, start, end, label, confidence=confidence)
    return Entities(list(map(_as_mention, kept)), added)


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

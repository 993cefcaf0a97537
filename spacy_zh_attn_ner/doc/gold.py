"""An example's gold annotation, as character offsets into the text that the model reads."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_zh_attn_ner.doc.extensions import (
    CORPUS_FORMAT_KEY,
    GOLD_CORE_KEY,
    GOLD_LABELS_KEY,
    get_value,
    store,
    stored_values,
)
from spacy_zh_attn_ner.doc.nesting import SPANS_KEY, all_spans, inner_spans, layers_of
from spacy_zh_attn_ner.doc.tokenizer import Iob, texts_of
from spacy_zh_attn_ner.util.arrays import Offsets
from spacy_zh_attn_ner.util.versions import CORPUS_FORMAT, require_format

# So many inner entities, and this share of the outermost on top, are taken for slips.
STRAY_COUNT, STRAY_SHARE = 2, 0.02

#: A start, an exclusive end and a label.
type Entity = tuple[int, int, str]


class Gold(NamedTuple):
    """All that an example teaches."""

    text: str
    #: The outermost ones.
    entities: list[Entity]
    #: Stretches that nobody annotated: they may or may not hold entities.
    missing: list[Offsets]
    #: The sentiment of entities, and of other spans.
    sentiments: Mapping[Offsets, str] = {}
    #: The (name, sentiment) of each entity that the text is about, if that was annotated.
    core: Sequence[tuple[str, str | None]] | None = None
    #: The labels that were annotated, if entities of other labels may have been passed over.
    labels: Collection[str] | None = None
    #: A teacher's probabilities, for some of the spans that have a sentiment.
    soft_sentiments: Mapping[Offsets, Mapping[str, float]] = {}
    #: The entities inside others, if those were annotated.
    inner: list[Entity] | None = None

    @property
    def all_entities(self) -> list[Entity]:
        return self.entities + (self.inner or [])

    def moved(self, text: str, move: Callable[[int, int], Offsets | None]) -> Self:
        """The same annotation on an edited text. `move` gives None for a span that is gone."""

        def move_keys[T](values: Mapping[Offsets, T]) -> dict[Offsets, T]:
            return {span: value for old, value in values.items() if (span := move(*old))}

        def move_all(entities: list[Entity]) -> list[Entity]:
            return [(*span, label) for a, b, label in entities if (span := move(a, b))]

        return self._replace(
            text=text,
            entities=move_all(self.entities),
            inner=self.inner and move_all(self.inner),
            missing=[span for old in self.missing if (span := move(*old))],
            sentiments=move_keys(self.sentiments),
            soft_sentiments=move_keys(self.soft_sentiments),
        )

    def without_entities(self) -> Self:
        return self._replace(entities=[], inner=None, missing=[(0, len(self.text))])


def as_entity(span: Span) -> Entity:
    return span.start_char, span.end_char, span.label_


def entities_of(doc: Doc) -> list[Entity]:
    return list(map(as_entity, doc.ents))


def taught_labels(golds: Iterable[Gold], nested: bool) -> set[str]:
    """The labels that a model learns from these. A flat one sees no inner entity."""
    return {label for g in golds for *_, label in (g.all_entities if nested else g.entities)}


def is_nested(golds: Sequence[Gold]) -> bool:
    """Whether a corpus has more than a few stray entities inside others."""
    n_inner = sum(len(gold.inner or ()) for gold in golds)
    n_outermost = sum(len(gold.entities) for gold in golds if gold.inner is not None)
    return n_inner > STRAY_COUNT + STRAY_SHARE * n_outermost


def is_within(span: Offsets, stretches: Sequence[Offsets]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in stretches)


def read_gold(example: Example) -> Gold:
    reference, data = _with_ents(example.reference), example.reference.user_data
    require_format("This corpus", data.get(CORPUS_FORMAT_KEY, CORPUS_FORMAT), CORPUS_FORMAT)
    text, predicted_text = texts_of([reference, example.predicted])
    entities, missing = entities_of(reference), _read_missing(reference, len(text))
    listed = data.get(GOLD_CORE_KEY)
    core = None if listed is None else [(each["text"], each.get("sentiment")) for each in listed]
    of_core = {name.casefold(): sentiment for name, sentiment in core or ()}
    sentiments = {(a, b): s for a, b, _ in entities if (s := of_core.get(text[a:b].casefold()))}
    sentiments |= _read_sentiments(reference, missing)
    soft = {
        (start, end): scores
        for start, end, scores in stored_values("soft_sentiment", reference)
        if (start, end) in sentiments
    }
    spans = inner_spans(reference)
    inner = None if spans is None else list(map(as_entity, spans))
    gold = Gold(text, entities, missing, sentiments, core, data.get(GOLD_LABELS_KEY), soft, inner)
    return _respace(gold, predicted_text)


def set_gold(doc: Doc, gold: Gold) -> Doc:
    """Annotates a blank doc of the gold's text, so that `read_gold` gives the gold back."""

    span: Any = partial(doc.char_span, alignment_mode="expand")
    missing = filter(None, starmap(span, gold.missing))
    doc.set_ents(list(starmap(span, gold.entities)), missing=list(missing))
    if gold.inner is not None:
        doc.spans[SPANS_KEY] = list(starmap(span, gold.all_entities))
    labels = {entity[:2]: entity[2] for entity in gold.all_entities}
    for offsets, sentiment in gold.sentiments.items():
        store(doc.user_data, *offsets, labels.get(offsets, ""), sentiment=sentiment)
    for offsets, scores in gold.soft_sentiments.items():
        store(doc.user_data, *offsets, labels.get(offsets, ""), soft_sentiment=scores)
    data: Any = doc.user_data
    if gold.core is not None:
        data[GOLD_CORE_KEY] = [{"text": name, "sentiment": each} for name, each in gold.core]
    if gold.labels is not None:
        data[GOLD_LABELS_KEY] = gold.labels
    return doc


def _with_ents(doc: Doc) -> Doc:
    """The doc or, if it was annotated for `spancat` alone, a copy with its outermost entities."""
    if not doc.spans.get(SPANS_KEY) or doc.has_annotation(ENT_IOB):
        return doc
    outermost, *_ = layers_of((span.start, span.end, span.label) for span in doc.spans[SPANS_KEY])
    copy = doc.copy()
    copy.set_ents([Span(copy, *each) for each in outermost])
    return copy


def _read_missing(doc: Doc, length: int) -> list[Offsets]:
    starts, iob = doc.to_array([IDX, ENT_IOB]).T
    changes = np.flatnonzero(np.diff(iob == Iob.MISSING, prepend=False, append=False))
    stretches = np.append(starts.astype(int), length)[changes].reshape(-1, 2).tolist()
    return [(start, end) for start, end in stretches]


def _read_sentiments(doc: Doc, missing: list[Offsets]) -> dict[Offsets, str]:
    """The stored sentiments, but for those of entities that were since relabelled or removed."""
    stored = {(start, end): name for start, end, name in stored_values("sentiment", doc) if name}
    if wrong := [name for name in stored.values() if not isinstance(name, str)]:
        raise ValueError(f"A gold sentiment must be a string: got {wrong[0]!r}")
    ents = all_spans(doc) if stored else ()
    current = {(ent.start_char, ent.end_char) for ent in ents if get_value("sentiment", ent)}
    current |= {(a, b) for a, b, label in stored_values("sentiment_label", doc) if not label}
    return {
        span: name for span, name in stored.items() if span in current or is_within(span, missing)
    }


def _respace(gold: Gold, text: str) -> Gold:
    """Moves the gold onto `text`: spaCy lets the two sides of an example differ in whitespace."""
    if text == gold.text:
        return gold
    old, new = (np.flatnonzero([not char.isspace() for char in side]) for side in (gold.text, text))
    if len(old) != len(new):
        raise ValueError(f"An example's two texts differ: {text[:40]!r} and {gold.text[:40]!r}")

    def move(start: int, end: int) -> Offsets | None:
        first, stop = old.searchsorted((start, end))
        return (int(new[first]), int(new[stop - 1]) + 1) if first < stop else None

    return gold.moved(text, move)

"""An example's gold annotation, as character offsets into the text that the model reads."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc
from spacy.training import Example

from spacy_zh_attn_ner.doc.extensions import (
    GOLD_CORE_KEY,
    check_corpus_format,
    get_value,
    stored_values,
)
from spacy_zh_attn_ner.doc.tokenizer import Iob, texts_of
from spacy_zh_attn_ner.util.arrays import Offsets

Entity = tuple[int, int, str]


class Gold(NamedTuple):
    text: str
    entities: list[Entity]
    #: Stretches that nobody annotated: they may or may not hold entities.
    missing: list[Offsets]
    #: Of entities, and of spans in the missing stretches.
    sentiments: Mapping[Offsets, str] = {}
    #: The (name, sentiment) of each entity that the text is about, if anybody said.
    core: Sequence[tuple[str, str | None]] | None = None

    def moved(self, text: str, move: Callable[[int, int], Offsets | None]) -> Gold:
        """The same annotation on an edited text. `move` gives None for what is gone."""
        return Gold(
            text,
            [(*span, label) for start, end, label in self.entities if (span := move(start, end))],
            [span for old in self.missing if (span := move(*old))],
            {span: name for old, name in self.sentiments.items() if (span := move(*old))},
            self.core,
        )

    def without_entities(self) -> Gold:
        return self._replace(entities=[], missing=[(0, len(self.text))])


def entities_of(doc: Doc) -> list[Entity]:
    return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def read_gold(example: Example) -> Gold:
    reference = example.reference
    check_corpus_format(reference)
    text, predicted_text = texts_of([reference, example.predicted])
    starts, iob = reference.to_array([IDX, ENT_IOB]).T
    changes = np.flatnonzero(np.diff(iob == Iob.MISSING, prepend=False, append=False))
    stretches = np.append(starts.astype(int), len(text))[changes].reshape(-1, 2).tolist()
    missing = [(start, end) for start, end in stretches]
    listed = reference.user_data.get(GOLD_CORE_KEY)
    core = None if listed is None else [(each["text"], each.get("sentiment")) for each in listed]
    entities, of_core = (
        entities_of(reference),
        {name.casefold(): sentiment for name, sentiment in core or ()},
    )
    inherited = {
        (a, b): sentiment
        for a, b, _ in entities
        if (sentiment := of_core.get(text[a:b].casefold()))
    }
    gold = Gold(text, entities, missing, inherited | _read_sentiments(reference, missing), core)
    return _respace(gold, predicted_text)


def _read_sentiments(doc: Doc, missing: list[Offsets]) -> dict[Offsets, str]:
    """A value is stale if its span was since relabelled, or annotated as no entity."""
    stored = {(start, end): name for start, end, name in stored_values("sentiment", doc) if name}
    if wrong := [name for name in stored.values() if not isinstance(name, str)]:
        raise ValueError(f"A gold sentiment must be a string: got {wrong[0]!r}")
    ents = doc.ents if stored else ()
    current = {(ent.start_char, ent.end_char) for ent in ents if get_value("sentiment", ent)}
    return {
        span: name
        for span, name in stored.items()
        if span in current or any(start <= span[0] and span[1] <= end for start, end in missing)
    }


def _respace(gold: Gold, text: str) -> Gold:
    """spaCy lets the two sides of an example differ in their whitespace."""
    if text == gold.text:
        return gold
    old, new = (np.flatnonzero([not char.isspace() for char in side]) for side in (gold.text, text))
    if len(old) != len(new):
        raise ValueError(f"An example's two texts differ: {text[:40]!r} and {gold.text[:40]!r}")

    def move(start: int, end: int) -> Offsets | None:
        first, stop = old.searchsorted((start, end))
        return (int(new[first]), int(new[stop - 1]) + 1) if first < stop else None

    return gold.moved(text, move)

"""An example's gold entities, as character offsets into the text that the model reads."""

from typing import NamedTuple

import numpy as np
from spacy.attrs import ENT_IOB, IDX
from spacy.tokens import Doc
from spacy.training import Example

from spacy_zh_attn_ner.attributes import check_corpus_format

Entity = tuple[int, int, str]


class Gold(NamedTuple):
    text: str
    entities: list[Entity]
    #: Stretches that nobody annotated: they may or may not hold entities.
    missing: list[tuple[int, int]]


def entities_of(doc: Doc) -> list[Entity]:
    return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def read_gold(example: Example) -> Gold:
    reference = example.reference
    check_corpus_format(reference)
    text = reference.text
    starts, iob = reference.to_array([IDX, ENT_IOB]).T
    changes = np.flatnonzero(np.diff(iob == 0, prepend=False, append=False))
    stretches = np.append(starts.astype(int), len(text))[changes].reshape(-1, 2).tolist()
    gold = Gold(text, entities_of(reference), [(start, end) for start, end in stretches])
    return _respace(gold, example.predicted.text)


def _respace(gold: Gold, text: str) -> Gold:
    """spaCy lets the two sides of an example differ in their whitespace."""
    if text == gold.text:
        return gold
    old, new = (np.flatnonzero([not char.isspace() for char in side]) for side in (gold.text, text))
    if len(old) != len(new):
        raise ValueError(f"An example's two texts differ: {text[:40]!r} and {gold.text[:40]!r}")

    def move(start: int, end: int) -> tuple[int, int] | None:
        first, stop = old.searchsorted((start, end))
        return (int(new[first]), int(new[stop - 1]) + 1) if first < stop else None

    return Gold(
        text,
        [(*span, label) for start, end, label in gold.entities if (span := move(start, end))],
        [span for start, end in gold.missing if (span := move(start, end))],
    )

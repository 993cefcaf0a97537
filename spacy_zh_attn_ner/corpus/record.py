"""The records that every reader yields: a text with its annotations."""

from dataclasses import dataclass
from typing import NamedTuple

from spacy_zh_attn_ner.doc.extensions import SENTIMENTS
from spacy_zh_attn_ner.files.source import Location

#: The label of a span that has a sentiment, and is known to be no entity.
NO_ENTITY = ""


def sentiment_class(name: str) -> str:
    """One of the usual classes in any case, or else a class of the user's own."""
    return name.lower() if name.lower() in SENTIMENTS else name


class CoreAnnotation(NamedTuple):
    """An entity that an article is about."""

    text: str
    sentiment: str | None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A span of a text, end exclusive. With the label None, it may or may not be an entity."""

    location: Location
    start: int
    end: int
    label: str | None = None
    quote: str | None = None  # what the file says stands at these offsets
    sentiment: str | None = None
    soft_sentiment: tuple[tuple[str, float], ...] = ()  # a teacher's probabilities
    inclusive_end: int | None = None  # the end instead, if the file's ends are inclusive


@dataclass(frozen=True, slots=True)
class Record:
    """A text. `mentions` is None if nobody labelled it, and empty if it has no entities."""

    location: Location
    text: str
    mentions: list[Annotation] | None
    article: str | None = None  # shared by texts that belong in one split
    core: list[CoreAnnotation] | None = None
    body_start: int = 0  # after the title, if there is one
    labels: tuple[str, ...] | None = None  # those that were annotated, if others were not
    is_nested: bool = False  # whether its file marks entities inside others

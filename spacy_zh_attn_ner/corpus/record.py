"""What every reader yields."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    path: Path
    line: int
    row: int | None = None  # in a JSON array, which may be all one line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + (f", row {self.row}" if self.row else "")


class Core(NamedTuple):
    """An entity that an article is about."""

    text: str
    sentiment: str | None


@dataclass(frozen=True, slots=True)
class Mention:
    """A stretch of a text, end exclusive. Without a label, it may or may not be an entity."""

    place: Place
    start: int
    end: int
    label: str | None = None
    quote: str | None = None  # what the file says stands at these offsets
    sentiment: str | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """A text. `mentions` is None if nobody labelled it, and empty if it has no entities."""

    place: Place
    text: str
    mentions: list[Mention] | None
    article: str | None = None  # shared by texts that belong in one split
    core: list[Core] | None = None
    body_start: int = 0  # after the title, if there is one

"""What every reader yields."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class Mention:
    """A stretch of a text, end exclusive. Without a label, nothing is known about the stretch."""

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

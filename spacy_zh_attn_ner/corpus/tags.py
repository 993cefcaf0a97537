"""Tags such as B-PER, and sentences of tagged tokens."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from spacy_zh_attn_ner.files.source import Location

# The hyphen or underscore is what tells L-ORG from LOC, and M-PER from a part-of-speech "m".
_POSITION_FIRST = re.compile(r"(?P<prefix>[BIMELSU])[-_](?P<label>\S+)", re.IGNORECASE)
_POSITION_LAST = re.compile(r"(?P<label>\S+)[-_](?P<prefix>[BIMELSU])", re.IGNORECASE)


class Tag(NamedTuple):
    """A parsed tag: B-PER and PER-B both have the prefix B and the label PER."""

    prefix: str
    label: str | None
    sentiment: str | None = None


OUTSIDE = Tag("O", None)
UNREADABLE = Tag("?", None)


class Sentence(NamedTuple):
    """Tokens, each with its tag and the number of its line."""

    location: Location
    tokens: Sequence[str]
    tags: Sequence[Tag]
    lines: Sequence[int]

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    def location_of(self, index: int) -> Location:
        return self.location._replace(line=self.lines[index])


@lru_cache(maxsize=1024)
def parse_tag(cell: str) -> Tag:
    if (cell := cell.strip()) in ("O", "o", "0"):
        return OUTSIDE
    match = _POSITION_FIRST.fullmatch(cell) or _POSITION_LAST.fullmatch(cell)
    if match is None or not cell.isprintable():
        return UNREADABLE
    return Tag(match["prefix"].upper(), match["label"])


def is_tag(value: object) -> bool:
    """Whether the value shows a column to hold tags. A zero stands for O only among other tags."""
    return isinstance(value, str) and value.strip() != "0" and parse_tag(value) != UNREADABLE


def are_tags(values: Sequence[object]) -> bool:
    """Whether most of the values are tags."""
    return sum(map(is_tag, values)) > len(values) / 2

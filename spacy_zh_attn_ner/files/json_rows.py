"""Reads JSON objects from a file that has one a line, or one array of them."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from spacy_zh_attn_ner.files.source import Line, Location
from spacy_zh_attn_ner.util.errors import InputError, RowError, excerpt

type JsonObject = dict[str, Any]
#: Each row with its location, or the reason why there is no row there.
type Rows = Iterator[tuple[Location, JsonObject | RowError]]

# Python parses JSON that is far deeper than it can then print or pickle.
MAX_DEPTH = 100

_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*($|[{\[\]])")
_BETWEEN_ROWS = re.compile(r"[\s,]*")


def read_objects(lines: Iterator[Line]) -> Rows:
    """The objects of the file. Those that stand one a line are read in bounded memory."""
    if first := next((line for line in lines if line.text.strip()), None):
        lines = chain([first], lines)
        if _ARRAY_OF_ROWS.match(first.text):
            yield from _read_array("\n".join(line.text for line in lines), first.location)
        else:
            yield from ((location, parse_object(text)) for location, text in lines if text.strip())


def parse_object(line: str) -> JsonObject | RowError:
    try:
        return _as_object(json.loads(line.rstrip(", \t"), strict=False))
    except ValueError, RecursionError:
        return _as_object(line)


def _as_object(value: Any) -> JsonObject | RowError:
    if _is_too_deep(value):
        return RowError(f"JSON nested more than {MAX_DEPTH} deep")
    match value:
        case dict():
            return value
        case [str(text), dict(annotations)]:  # As in spaCy's training examples.
            return {"text": text} | annotations
    return RowError("line is not one JSON object", excerpt(value))


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return False
    return True


def _read_array(text: str, location: Location) -> Rows:
    decode = json.JSONDecoder(strict=False).raw_decode
    start, end = 0, text.index("[") + 1
    while (gap := _BETWEEN_ROWS.match(text, end)) and not text.startswith("]", gap.end()):
        line = location.line + text.count("\n", start, gap.end())
        start, location = gap.end(), Location(location.path, line, (location.row or 0) + 1)
        try:
            row, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "ends before its array does" if start == len(text) else "is damaged"
            raise InputError(f"{location}: the file {cause} ({error}).") from None
        yield location, _as_object(row)
    if text[end:].strip(" \t\n,") != "]":
        raise InputError(
            f"{location}: more follows the JSON array. Give one array, or an object a line."
        )

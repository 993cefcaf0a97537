"""Reads JSON objects from a file that has one after another, or one array of them."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, chain, count
from typing import Any

from spacy_zh_attn_ner.files.json_stream import JsonStream
from spacy_zh_attn_ner.files.source import Line, Location
from spacy_zh_attn_ner.util.errors import InputError, RowError, excerpt

type JsonObject = dict[str, Any]
#: Each row with its location, or the reason why there is no row there.
type Rows = Iterator[tuple[Location, JsonObject | RowError]]

# Python parses JSON that is far deeper than it can then print or pickle.
MAX_DEPTH = 100
_NO_OBJECT = "line is not one JSON object"
_TOO_DEEP = f"JSON nested more than {MAX_DEPTH} deep"

_CODE_FENCE = "```"
# What may stand above JSON that was typed, or copied from a page: a blank, a comment or a fence.
_PREAMBLE = re.compile(rf"|//.*|{_CODE_FENCE}\w*")
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*($|[{\[\]])")
# Not a post that opens with an emoticon, such as [微笑], or with a number in brackets.
_JSON_START = re.compile(r'\s*[\[{][\s,\[\]{}]*("|$)')
_BRACKET = re.compile(r"[\[\]{}]")


def starts_json(line: str) -> bool:
    """Whether a file whose first line this is holds JSON, and not plain text."""
    if not _JSON_START.match(line):
        return False
    depths = accumulate(1 if bracket[0] in "[{" else -1 for bracket in _BRACKET.finditer(line))
    if _ARRAY_OF_ROWS.match(line) or 0 not in depths:  # It may go on in the next line.
        return True
    try:
        _parse(line)
    except ValueError:  # A post such as ["双十一"]华为很好.
        return False
    except RecursionError:
        pass
    return True


def read_objects(lines: Iterator[Line]) -> Rows:
    """The objects of the file. Memory is bounded by the longest line or object."""
    if first := next((line for line in lines if not _PREAMBLE.fullmatch(line.text.strip())), None):
        lines, is_array = chain([first], lines), bool(_ARRAY_OF_ROWS.match(first.text))
        if is_array or first.text.strip() == "{":
            yield from _read_values(lines, is_array)
        else:
            yield from ((location, parse_object(text)) for location, text in lines if text.strip())


def parse_object(line: str) -> JsonObject | RowError:
    try:
        return _as_object(_parse(line))
    except RecursionError:
        return RowError(_TOO_DEEP)
    except ValueError as error:
        cause = f" ({error.msg})" if isinstance(error, json.JSONDecodeError) and error.pos else ""
        return RowError(_NO_OBJECT + cause, excerpt(line))


def _parse(line: str) -> Any:
    return json.loads(line.rstrip(", \t"), strict=False)


def _as_object(value: Any) -> JsonObject | RowError:
    if _is_too_deep(value):
        return RowError(_TOO_DEEP)
    match value:
        case dict():
            return value
        case [str(text), dict(annotations)]:  # As in spaCy's training examples.
            return {"text": text} | annotations
    return RowError(_NO_OBJECT, excerpt(value))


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


def _read_values(lines: Iterator[Line], is_array: bool) -> Rows:
    """The rows of an array, or objects that each take several lines, one after another."""
    stream = JsonStream(lines)
    if is_array:
        stream.take("[")
    for row in count(1):
        if is_array and stream.take("]"):
            break
        if not stream.has_more():
            if is_array:
                raise InputError(f"{stream.location}: the file ends before its array does.")
            return
        location = stream.location._replace(row=row if is_array else None)
        yield location, _as_object(stream.read_value(location))
    stream.take(_CODE_FENCE)
    if stream.has_more():
        raise InputError(
            f"{stream.location}: more follows the JSON array. Give one array, or an object a line."
        )

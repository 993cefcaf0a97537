"""Files of JSON objects, and the loose ways in which their values are written."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from spacy_zh_attn_ner.corpus.record import Core, Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import CorpusError, Report, excerpt
from spacy_zh_attn_ner.files.source import Line, Source

JsonObject = dict[str, Any]

_SENTIMENTS = ("positive", "negative", "neutral")
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*($|[{\[\]])")
_BETWEEN_ROWS = re.compile(r"[\s,]*")


class UnusableRow(ValueError):
    def __init__(self, cause: str, shown: str = "") -> None:
        super().__init__(cause)
        self.shown = shown


def read_rows(
    source: Source, report: Report, to_record: Callable[[JsonObject, Place, Report], Record]
) -> Iterator[Record]:
    """`to_record` gets a row's keys in lower case, and may raise `UnusableRow`."""
    for place, row in read_objects(source.lines(report)):
        try:
            if isinstance(row, UnusableRow):
                raise row
            yield to_record(lower_keys(row), place, report)
        except UnusableRow as error:
            report.drop_text(error.args[0], place, excerpt(row) if error is not row else row.shown)


def read_objects(lines: Iterator[Line]) -> Iterator[tuple[Place, JsonObject | UnusableRow]]:
    """An object a line, in bounded memory, or one array of them in any layout."""
    if first := next((line for line in lines if line.text.strip()), None):
        lines = chain([first], lines)
        if _ARRAY_OF_ROWS.match(first.text):
            yield from _read_array("\n".join(line.text for line in lines), first.place)
        else:
            yield from ((place, parse_object(text)) for place, text in lines if text.strip())


def parse_object(line: str) -> JsonObject | UnusableRow:
    try:
        return _as_object(json.loads(line.rstrip(", \t"), strict=False))
    except ValueError, RecursionError:
        return _as_object(line)


def _as_object(value: Any) -> JsonObject | UnusableRow:
    match value:
        case dict():
            return value
        case [str(text), dict(annotations)]:  # As in spaCy's training examples.
            return {"text": text} | annotations
    return UnusableRow("line is not one JSON object", excerpt(value))


def _read_array(text: str, place: Place) -> Iterator[tuple[Place, JsonObject | UnusableRow]]:
    decode = json.JSONDecoder(strict=False).raw_decode
    start, end = 0, text.index("[") + 1
    while (gap := _BETWEEN_ROWS.match(text, end)) and not text.startswith("]", gap.end()):
        line = place.line + text.count("\n", start, gap.end())
        start, place = gap.end(), Place(place.path, line, (place.row or 0) + 1)
        try:
            row, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "ends before its array does" if start == len(text) else "is damaged"
            raise CorpusError(f"{place}: the file {cause} ({error}).") from None
        yield place, _as_object(row)
    if text[end:].strip(" \t\n,") != "]":
        raise CorpusError(
            f"{place}: more follows the JSON array. Give one array, or an object a line."
        )


def text_of(row: JsonObject, key: str = "text") -> str:
    if not isinstance(text := row.get(key), str) or not text.strip():
        raise UnusableRow(f'row has no "{key}"')
    return text


def lower_keys(fields: JsonObject) -> JsonObject:
    return {key.strip().lower(): value for key, value in fields.items()}


def as_offset(value: Any) -> int | None:
    """Spreadsheets and data frames turn 3 into "3" or 3.0."""
    match = re.fullmatch(r"(-?\d{1,18})(\.0)?", str(value).strip())
    return int(match[1]) if match else None


def as_name(value: Any) -> str | None:
    name = str(value).strip() if type(value) in (str, int) else ""
    return name if name and name.isprintable() else None


def parse_span(span: JsonObject, text: str, place: Place, report: Report) -> Mention:
    """Takes "start", "end", "label", "text" and "sentiment". A faulty span has no label."""
    start, end = as_offset(span.get("start")), as_offset(span.get("end"))
    label, quote = as_name(span.get("label")), span.get("text")
    if start is None or end is None:
        report.dropped.add("span without a whole-number start and end", place, excerpt(span))
        return Mention(place, 0, len(text))
    if label is None:
        report.dropped.add("span without a label", place, excerpt(span))
        return Mention(place, start, end)
    sentiment = _parse_sentiment(span.get("sentiment"), place, report)
    return Mention(place, start, end, label, str(quote) if quote else None, sentiment)


def parse_core(
    entries: Any, keys: tuple[str, str], place: Place, report: Report
) -> list[Core] | None:
    """An article's core entities. `keys` are those of an entry's name and of its sentiment."""
    if entries is None:
        return None
    if not isinstance(entries, list):
        report.dropped.add("core entities that are not a list", place, excerpt(entries))
        return None
    core: dict[str, Core] = {}
    for each in entries:
        entry = lower_keys(each) if isinstance(each, dict) else {keys[0]: each}
        name, sentiment = map(entry.get, keys)
        if name := type(name) in (str, int) and str(name).encode(errors="replace").decode().strip():
            if name.casefold() in core:
                report.repaired.add("repeated core entity left out", place, name)
            core.setdefault(name.casefold(), Core(name, _parse_sentiment(sentiment, place, report)))
        else:
            report.dropped.add(f'core entity without "{keys[0]}"', place, excerpt(entry))
    return list(core.values())


def _parse_sentiment(value: Any, place: Place, report: Report) -> str | None:
    name = as_name(value)
    if name is None and value not in (None, ""):
        report.dropped.add("sentiment that is not a class name", place, excerpt(value))
    return name.lower() if name and name.lower() in _SENTIMENTS else name

"""Files of JSON objects, and the loose ways in which their values are written."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.record import Core, Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import CorpusError, Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

JsonObject = dict[str, Any]

_SENTIMENTS = ("positive", "negative", "neutral")
_BETWEEN_ROWS = re.compile(r"[\s\ufeff\[\],]*")


class UnusableRow(ValueError):
    """The message says why."""


def read_rows(
    source: Source, report: Report, to_record: Callable[[JsonObject, Place, Report], Record]
) -> Iterator[Record]:
    """An object a line. `to_record` gets its keys in lower case, and may raise `UnusableRow`."""
    for place, line in source.lines(report):
        if not line.strip():
            continue
        try:
            yield to_record(lower_keys(parse_object(line)), place, report)
        except UnusableRow as error:
            report.drop_text(str(error), place, excerpt(line))


def parse_object(line: str) -> JsonObject:
    try:
        row = json.loads(line.rstrip(", \t"), strict=False)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise UnusableRow("line is not one JSON object")
    return row


def read_array(source: Source, report: Report) -> Iterator[tuple[Place, Any]]:
    """The rows of a JSON array, in any layout, or rows that stand one after another."""
    text, decode = source.text(report), json.JSONDecoder(strict=False).raw_decode
    start, end, line, number = 0, 0, 1, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start, number = gap.end(), number + 1
        place = Place(source.path, line, number)
        try:
            row, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            raise CorpusError(f"{place}: the file is damaged, or is not JSON: {error}") from None
        yield place, row
    if text.lstrip().startswith("[") and "]" not in text[end:]:
        raise CorpusError(f"{Place(source.path, line)}: the file ends before its array does.")


def text_of(row: JsonObject) -> str:
    if not isinstance(text := row.get("text"), str) or not text.strip():
        raise UnusableRow('row has no "text"')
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
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UnusableRow("row's core entities are not a list of objects")
    core: dict[str, Core] = {}
    for entry in map(lower_keys, entries):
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

"""Turns JSON rows into records, allowing for the loose ways in which values are written."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.record import Annotation, CoreAnnotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.json_rows import JsonObject, read_objects
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import RowError, excerpt

_SENTIMENTS = ("positive", "negative", "neutral")


def read_rows(
    source: Source, report: Report, to_record: Callable[[JsonObject, Location, Report], Record]
) -> Iterator[Record]:
    """Yields a record for each JSON row, and reports the rows that give none.

    `to_record` gets a row's keys in lower case, and may raise `RowError`.
    """
    for location, row in read_objects(source.lines(report.encodings)):
        try:
            if isinstance(row, RowError):
                raise row
            yield to_record(lower_keys(row), location, report)
        except RowError as error:
            report.drop_text(
                error.args[0], location, excerpt(row) if error is not row else row.shown
            )


def text_of(row: JsonObject, key: str = "text") -> str:
    if not isinstance(text := row.get(key), str) or not text.strip():
        raise RowError(f'row has no "{key}"')
    return text


def lower_keys(fields: JsonObject) -> JsonObject:
    return {key.strip().lower(): value for key, value in fields.items()}


def as_offset(value: Any) -> int | None:
    """Parses an integer, which spreadsheets and data frames may have written as "3" or 3.0."""
    match = re.fullmatch(r"(-?\d{1,18})(\.0)?", str(value).strip())
    return int(match[1]) if match else None


def as_name(value: Any) -> str | None:
    name = str(value).strip() if type(value) in (str, int) else ""
    return name if name and name.isprintable() else None


def parse_span(span: JsonObject, text: str, location: Location, report: Report) -> Annotation:
    """Parses "start", "end", "label", "text" and "sentiment". A faulty span gets no label."""
    start, end = as_offset(span.get("start")), as_offset(span.get("end"))
    label, quote = as_name(span.get("label")), span.get("text")
    if start is None or end is None:
        report.dropped.add("span without a whole-number start and end", location, excerpt(span))
        return Annotation(location, 0, len(text))
    if label is None:
        report.dropped.add("span without a label", location, excerpt(span))
        return Annotation(location, start, end)
    sentiment = _parse_sentiment(span.get("sentiment"), location, report)
    return Annotation(location, start, end, label, str(quote) if quote else None, sentiment)


def parse_core(
    entries: Any, keys: tuple[str, str], location: Location, report: Report
) -> list[CoreAnnotation] | None:
    """Parses an article's core entities. `keys` are those of an entry's name and sentiment."""
    if entries is None:
        return None
    if not isinstance(entries, list):
        report.dropped.add("core entities that are not a list", location, excerpt(entries))
        return None
    core: dict[str, CoreAnnotation] = {}
    for each in entries:
        entry = lower_keys(each) if isinstance(each, dict) else {keys[0]: each}
        name, sentiment = map(entry.get, keys)
        if name := type(name) in (str, int) and str(name).encode(errors="replace").decode().strip():
            if name.casefold() in core:
                report.repaired.add("repeated core entity left out", location, name)
            core.setdefault(
                name.casefold(), CoreAnnotation(name, _parse_sentiment(sentiment, location, report))
            )
        else:
            report.dropped.add(f'core entity without "{keys[0]}"', location, excerpt(entry))
    return list(core.values())


def _parse_sentiment(value: Any, location: Location, report: Report) -> str | None:
    name = as_name(value)
    if name is None and value not in (None, ""):
        report.dropped.add("sentiment that is not a class name", location, excerpt(value))
    return name.lower() if name and name.lower() in _SENTIMENTS else name

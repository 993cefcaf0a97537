"""Turns JSON rows into records, allowing for the loose ways in which values are written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from spacy_zh_attn_ner.corpus.limits import MAX_CORE_ENTITIES
from spacy_zh_attn_ner.corpus.record import Annotation, CoreAnnotation, sentiment_class
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.json_rows import JsonObject, read_objects
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import CorpusError, RowError, excerpt

_FIELDS_NAMED = 20
_OFFSET = re.compile(r"(-?\d{1,18})(\.0)?")


class RawSpan(NamedTuple):
    """What could be read of a span, whatever its shape in the file."""

    written: Any
    start: int | None = None
    end: int | None = None
    inclusive_end: int | None = None  # None if the shape leaves no doubt about `end`
    has_gaps: bool = False
    label: str | None = None
    quote: str | None = None
    sentiment: Any = None

    @property
    def is_whole(self) -> bool:
        return None not in (self.start, self.end, self.label)


def read_rows[T](
    source: Source, report: Report, to_record: Callable[[JsonObject, Location, Report], T]
) -> Iterator[T]:
    """Yields a record for each JSON row, and reports the rows that give none.

    `to_record` gets a row's keys in lower case, and may raise `RowError`.
    """
    for location, row in read_objects(source.lines(report.encodings)):
        try:
            if isinstance(row, RowError):
                raise row
            note_fields(row, report)
            yield to_record(lower_keys(row), location, report)
        except RowError as error:
            report.drop_text(
                error.args[0], location, excerpt(row) if error is not row else row.shown
            )


def note_fields(row: JsonObject, report: Report) -> None:
    if len(report.fields) < _FIELDS_NAMED:
        report.fields |= dict.fromkeys(islice(row, _FIELDS_NAMED))


def lower_keys(fields: JsonObject) -> JsonObject:
    return {key.strip().lower(): value for key, value in fields.items()}


def as_offset(value: Any) -> int | None:
    """Parses an integer, which spreadsheets and data frames may have written as "3" or 3.0."""
    match = isinstance(value, int | float | str) and _OFFSET.fullmatch(str(value).strip())
    return int(match[1]) if match else None


def as_name(value: Any) -> str | None:
    name = str(value).strip() if type(value) in (str, int) else ""
    return name if name and name.isprintable() else None


def to_annotation(span: RawSpan, text: str, location: Location, report: Report) -> Annotation:
    """The span's annotation. A faulty span is reported, and gets no label."""
    if span.start is None or span.end is None:
        cause = "span without a whole-number start and end"
        report.dropped.add(cause, location, excerpt(span.written))
        return Annotation(location, 0, len(text))
    located = Annotation(location, span.start, span.end, inclusive_end=span.inclusive_end)
    if span.label is None or span.has_gaps:
        cause = "discontinuous span" if span.has_gaps else "span without a label"
        report.dropped.add(cause, location, excerpt(span.written))
        return located
    sentiment = _parse_sentiment(span.sentiment, location, report)
    return replace(located, label=span.label, quote=span.quote, sentiment=sentiment)


def parse_core(
    entries: Any, keys: tuple[str, str], location: Location, report: Report
) -> list[CoreAnnotation] | None:
    """Parses an article's core entities. `keys` are those of an entry's name and sentiment."""
    if entries is None:
        return None
    if not isinstance(entries, list):
        report.dropped.add("core entities that are not a list", location, excerpt(entries))
        return None
    if len(entries) > MAX_CORE_ENTITIES:
        raise CorpusError(
            f"{location}: a text may have at most {MAX_CORE_ENTITIES:,} core entities."
        )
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
    return name and sentiment_class(name)

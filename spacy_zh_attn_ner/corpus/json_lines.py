"""Files with a JSON object a line, and the loose ways in which their values are written."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.record import Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

JsonObject = dict[str, Any]


class UnusableRow(ValueError):
    """The message says why."""


def read_rows(
    source: Source,
    report: Report,
    mentions_of: Callable[[JsonObject, Place, Report], list[Mention] | None],
) -> Iterator[Record]:
    """`mentions_of` gets rows that have a "text", and may raise `UnusableRow`."""
    for place, line in source.lines(report):
        if not line.strip():
            continue
        try:
            row = _parse_row(line)
            yield Record(place, row["text"], mentions_of(row, place, report))
        except UnusableRow as error:
            report.drop_text(str(error), place, excerpt(line))


def _parse_row(line: str) -> JsonObject:
    try:
        row = json.loads(line.rstrip(", \t"), strict=False)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise UnusableRow("line is not one JSON object")
    row = lower_keys(row)
    if not isinstance(row.get("text"), str) or not row["text"].strip():
        raise UnusableRow('row has no "text"')
    return row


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
    """Takes "start", "end", "label" and "text". A faulty span is reported, and has no label."""
    start, end = as_offset(span.get("start")), as_offset(span.get("end"))
    label, quote = as_name(span.get("label")), span.get("text")
    if start is None or end is None:
        report.dropped.add("span without a whole-number start and end", place, excerpt(span))
        return Mention(place, 0, len(text))
    if label is None:
        report.dropped.add("span without a label", place, excerpt(span))
        return Mention(place, start, end)
    return Mention(place, start, end, label, str(quote) if quote else None)

"""One JSON object a line: a text and its spans, as spaCy, Prodigy and doccano write them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.record import Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

_SENTIMENTS = ("positive", "negative", "neutral")


def read(source: Source, report: Report) -> Iterator[Record]:
    for place, line in source.lines(report):
        if not line.strip():
            continue
        try:
            text, spans = _parse_row(line)
        except ValueError as error:
            report.drop_text(str(error), place, excerpt(line))
            continue
        mentions = spans and [_mention(span, text, place, report) for span in spans]
        yield Record(place, text, mentions)


def _parse_row(line: str) -> tuple[str, list[Any] | None]:
    try:
        row = json.loads(line.rstrip(", \t"), object_hook=_lower_keys, strict=False)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError("line is not one JSON object")
    text = row.get("text")
    if not isinstance(text, str) or not text.strip():
        raise ValueError('row has no "text"')
    found = [row[key] for key in ("spans", "entities") if row.get(key) is not None]
    found += [row[key] for key in ("label", "labels") if not _is_text_class(row.get(key))]
    if not all(isinstance(spans, list) for spans in found):
        raise ValueError("row's spans are not a list")
    return text, max(found, key=bool, default=None)


def _lower_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _is_text_class(value: Any) -> bool:
    """Under "label", doccano keeps spans, but other data keeps the class of the whole text."""
    classes = value if isinstance(value, list) and value else [value]
    return not any(isinstance(each, list | dict) for each in classes)


def _mention(span: Any, text: str, place: Place, report: Report) -> Mention:
    fields = span if isinstance(span, dict) else {}
    if isinstance(span, list):
        fields = dict(zip(("start", "end", "label"), span, strict=False))
    start = _offset(fields.get("start", fields.get("start_offset")))
    end = _offset(fields.get("end", fields.get("end_offset")))
    label, sentiment = _name(fields.get("label")), _name(fields.get("sentiment"))
    if start is None or end is None:
        report.dropped.add("span without a whole-number start and end", place, excerpt(span))
        return Mention(place, 0, len(text))
    if label is None:
        report.dropped.add("span without a label", place, excerpt(span))
        return Mention(place, start, end)
    if sentiment is None and fields.get("sentiment") not in (None, ""):
        report.dropped.add("sentiment that is not a class name", place, excerpt(span))
    if sentiment and sentiment.lower() in _SENTIMENTS:
        sentiment = sentiment.lower()
    quote = fields.get("text")
    return Mention(place, start, end, label, str(quote) if quote else None, sentiment)


def _offset(value: Any) -> int | None:
    """Spreadsheets and data frames turn 3 into "3" or 3.0."""
    match = re.fullmatch(r"(-?\d{1,18})(\.0)?", str(value).strip())
    return int(match[1]) if match else None


def _name(value: Any) -> str | None:
    name = str(value).strip() if type(value) in (str, int) else ""
    return name if name and name.isprintable() else None

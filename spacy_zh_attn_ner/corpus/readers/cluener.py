"""Reads CLUENER: a JSON object a line, with `label: {LABEL: {NAME: [[first, last]]}}`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import parse_span, read_rows, text_of
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import RowError, excerpt


def read(source: Source, report: Report) -> Iterator[Record]:
    return read_rows(source, report, _record)


def _record(row: JsonObject, location: Location, report: Report) -> Record:
    return Record(location, text_of(row), _mentions(row, location, report))


def _mentions(row: JsonObject, location: Location, report: Report) -> list[Annotation] | None:
    labels = row.get("label", row.get("labels"))
    if labels is None and not row.keys() & {"spans", "entities"}:
        return None
    if not isinstance(labels, dict) or not all(isinstance(n, dict) for n in labels.values()):
        raise RowError(
            '"label" is not {LABEL: {NAME: offsets}} (for a list of spans, use --format jsonl)'
        )
    text = row["text"]
    return [
        _with_exclusive_end(parse_span(span, text, location, report), text, report)
        for span in _spans(labels)
    ]


def _spans(labels: dict[str, JsonObject]) -> Iterator[JsonObject]:
    for label, names in labels.items():
        for name, offsets in names.items():
            for pair in offsets if _is_nested(offsets) else [offsets]:
                start, end = pair if isinstance(pair, list) and len(pair) == 2 else (pair, None)
                yield {"text": name, "start": start, "end": end, "label": label}


def _is_nested(offsets: Any) -> bool:
    return isinstance(offsets, list) and any(isinstance(pair, list) for pair in offsets)


def _with_exclusive_end(mention: Annotation, text: str, report: Report) -> Annotation:
    start, end = mention.start, mention.end
    if mention.quote and end - start == len(mention.quote) and text[start:end] == mention.quote:
        detail = f"{mention.label} {excerpt(mention.quote)} [{start}, {end}]"
        report.repaired.add("end that was exclusive, not inclusive", mention.location, detail)
        return mention
    return replace(mention, end=end + 1)

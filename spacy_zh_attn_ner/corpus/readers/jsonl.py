"""One JSON object a line: a text and its spans, as spaCy, Prodigy and doccano write them."""

from collections.abc import Iterator
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import (
    JsonObject,
    UnusableRow,
    lower_keys,
    parse_core,
    parse_span,
    read_rows,
    text_of,
)
from spacy_zh_attn_ner.corpus.record import Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.source import Source


def read(source: Source, report: Report) -> Iterator[Record]:
    return read_rows(source, report, _record)


def _record(row: JsonObject, place: Place, report: Report) -> Record:
    text = text_of(row)
    core = parse_core(row.get("core_entities"), ("text", "sentiment"), place, report)
    return Record(place, text, _mentions(row, place, report), core=core)


def _mentions(row: JsonObject, place: Place, report: Report) -> list[Mention] | None:
    found = [row[key] for key in ("spans", "entities") if row.get(key) is not None]
    found += [row[key] for key in ("label", "labels") if not _is_text_class(row.get(key))]
    if not all(isinstance(spans, list) for spans in found):
        raise UnusableRow("row's spans are not a list (for CLUENER's, use --format cluener)")
    spans = max(found, key=bool, default=None)
    return spans and [parse_span(_fields(span), row["text"], place, report) for span in spans]


def _is_text_class(value: Any) -> bool:
    """Under "label", doccano keeps spans, but other data keeps the class of the whole text."""
    classes = value if isinstance(value, list) and value else [value]
    return not any(isinstance(each, list | dict) for each in classes)


def _fields(span: Any) -> JsonObject:
    if not isinstance(span, dict):
        values = span if isinstance(span, list) else [span]
        return dict(zip(("start", "end", "label"), values, strict=False))
    return {key.removesuffix("_offset"): value for key, value in lower_keys(span).items()}

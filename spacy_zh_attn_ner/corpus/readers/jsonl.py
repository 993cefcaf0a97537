"""One JSON object a line: a text and its spans, as spaCy, Prodigy and doccano write them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spacy_zh_attn_ner.corpus.json_lines import (
    JsonObject,
    UnusableRow,
    as_name,
    lower_keys,
    parse_span,
    read_rows,
)
from spacy_zh_attn_ner.corpus.record import Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

_SENTIMENTS = ("positive", "negative", "neutral")


def read(source: Source, report: Report) -> Iterator[Record]:
    return read_rows(source, report, _mentions)


def _mentions(row: JsonObject, place: Place, report: Report) -> list[Mention] | None:
    found = [row[key] for key in ("spans", "entities") if row.get(key) is not None]
    found += [row[key] for key in ("label", "labels") if not _is_text_class(row.get(key))]
    if not all(isinstance(spans, list) for spans in found):
        raise UnusableRow("row's spans are not a list (for CLUENER's, use --format cluener)")
    spans = max(found, key=bool, default=None)
    return spans and [_mention(_fields(span), row["text"], place, report) for span in spans]


def _is_text_class(value: Any) -> bool:
    """Under "label", doccano keeps spans, but other data keeps the class of the whole text."""
    classes = value if isinstance(value, list) and value else [value]
    return not any(isinstance(each, list | dict) for each in classes)


def _fields(span: Any) -> JsonObject:
    if not isinstance(span, dict):
        values = span if isinstance(span, list) else [span]
        return dict(zip(("start", "end", "label"), values, strict=False))
    return {key.removesuffix("_offset"): value for key, value in lower_keys(span).items()}


def _mention(span: JsonObject, text: str, place: Place, report: Report) -> Mention:
    mention, sentiment = parse_span(span, text, place, report), as_name(span.get("sentiment"))
    if mention.label is None:
        return mention
    if sentiment is None and span.get("sentiment") not in (None, ""):
        report.dropped.add("sentiment that is not a class name", place, excerpt(span))
    if sentiment and sentiment.lower() in _SENTIMENTS:
        sentiment = sentiment.lower()
    return replace(mention, sentiment=sentiment)

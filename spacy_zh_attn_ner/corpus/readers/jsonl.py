"""Reads JSON rows of a text and its spans, as spaCy, Prodigy and doccano write them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import (
    lower_keys,
    parse_core,
    parse_span,
    read_rows,
    text_of,
)
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import RowError, excerpt

# Fewer empty rows than this at the end of a doccano export may be chance.
_MIN_UNFINISHED_ROWS = 5


def read(source: Source, report: Report) -> Iterator[Record]:
    """Yields each row's record. A long run of empty doccano rows at the end is unlabelled.

    doccano writes a text that nobody has opened as it does one that has no entities.
    """
    empty, longest_gap, is_ambiguous = Spool(), 0, False

    def to_record(row: JsonObject, location: Location, report: Report) -> Record:
        nonlocal is_ambiguous
        record = _record(row, location, report)
        is_doccano = "id" in row and bool(row.keys() & {"label", "labels", "relations"})
        if is_ambiguous := is_doccano and record.mentions == []:
            cause = "doccano row without spans (delete it if it is not labelled yet)"
            report.doubtful.add(cause, location, excerpt(record.text))
        return record

    for record in read_rows(source, report, to_record):
        if is_ambiguous:
            empty.append(record)
            continue
        if empty:
            yield from empty
            empty, longest_gap = Spool(), max(longest_gap, len(empty))
        yield record
    if is_unfinished := len(empty) >= max(_MIN_UNFINISHED_ROWS, 2 * longest_gap):
        report.notes.append(f"The last {len(empty):,} rows have no spans: read as unlabelled")
    yield from (replace(record, mentions=None) if is_unfinished else record for record in empty)


def _record(row: JsonObject, location: Location, report: Report) -> Record:
    text = text_of(row)
    # Beside "ents", they are what `annotate` predicted.
    listed = None if "ents" in row else row.get("core_entities")
    core = parse_core(listed, ("text", "sentiment"), location, report)
    mentions = _mentions(row, location, report)
    if "answer" in row and row.keys() & {"_view_id", "_input_hash", "_task_hash", "spans"}:
        mentions = _apply_prodigy_answer(row, mentions, location, report)
    return Record(location, text, mentions, core=core)


def _apply_prodigy_answer(
    row: JsonObject, mentions: list[Annotation] | None, location: Location, report: Report
) -> list[Annotation] | None:
    if row["answer"] in ("reject", "ignore"):
        report.ignored["the spans of rows that were rejected or ignored"] += 1
        return None
    if row.get("_view_id") == "ner":  # A yes or no to one span says nothing of the rest.
        return [Annotation(location, 0, len(row["text"])), *(mentions or ())]
    return mentions or [] if row["answer"] == "accept" else mentions


def _mentions(row: JsonObject, location: Location, report: Report) -> list[Annotation] | None:
    found = [row[key] for key in ("spans", "entities", "ents") if row.get(key) not in (None, {})]
    found += [row[key] for key in ("label", "labels") if not _is_text_class(row.get(key))]
    if not all(isinstance(spans, list) for spans in found):
        raise RowError("row's spans are not a list (for CLUENER's, use --format cluener)")
    spans = max(found, key=bool, default=None)
    return spans and [parse_span(_fields(span), row["text"], location, report) for span in spans]


def _is_text_class(value: Any) -> bool:
    """Whether a "label" is the class of the whole text. doccano keeps spans under that key."""
    classes = value if isinstance(value, list) and value else [value]
    return not any(isinstance(each, list | dict) for each in classes)


def _fields(span: Any) -> JsonObject:
    if not isinstance(span, dict):
        values = span if isinstance(span, list) else [span]
        return dict(zip(("start", "end", "label"), values, strict=False))
    return {key.removesuffix("_offset"): value for key, value in lower_keys(span).items()}

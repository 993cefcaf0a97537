"""Reads CFSC: one JSON array with a row for each target, which repeats its sentence."""

from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.json_rows import parse_span, read_rows, text_of
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source

LABEL = "TARGET"
_FIELDS = {"from": "start", "to": "end", "term": "text", "polarity": "sentiment"}


def read(source: Source, report: Report) -> Iterator[Record]:
    targets: dict[str, list[Annotation]] = {}
    for row in read_rows(source, report, _record):
        targets.setdefault(row.text, []).extend(row.mentions or ())
    return (Record(mentions[0].location, text, mentions) for text, mentions in targets.items())


def _record(row: JsonObject, location: Location, report: Report) -> Record:
    text = text_of(row, "sentence")
    span = {ours: row.get(theirs) for theirs, ours in _FIELDS.items()} | {"label": LABEL}
    return Record(location, text, [parse_span(span, text, location, report)])

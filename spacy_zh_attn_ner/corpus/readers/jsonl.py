"""Reads JSON rows of a text and its spans or tags, by their shape and not by their publisher."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from spacy_zh_attn_ner.corpus.counting import OffsetUnit
from spacy_zh_attn_ner.corpus.grouping import by_text
from spacy_zh_attn_ner.corpus.json_fields import Found, find_annotation
from spacy_zh_attn_ner.corpus.json_rows import parse_core, read_rows, to_annotation
from spacy_zh_attn_ner.corpus.keys import has_role
from spacy_zh_attn_ner.corpus.passages import find_passage, token_lists
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.schemes import TagDecoder
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.unread import UnreadFields
from spacy_zh_attn_ner.corpus.words import holds_words
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import excerpt

# Fewer empty rows than this at the end of a doccano export may be chance.
_MIN_UNFINISHED_ROWS = 5


class _Kind(Enum):
    """How much a row says of its text."""

    WHOLE = auto()
    #: It has one span or one label, and other rows may have the rest.
    PARTIAL = auto()
    #: doccano writes a text that nobody has opened as it does one that has no entities.
    MAYBE_UNFINISHED = auto()


def read(source: Source, report: Report) -> Iterator[Record]:
    partial, empty, longest_gap = Spool(), Spool(), 0
    for kind, record in _RowReader(report).read(source):
        if kind is _Kind.PARTIAL:
            partial.append(record)
        elif kind is _Kind.MAYBE_UNFINISHED:
            cause = "doccano row without spans (delete it if it is not labelled yet)"
            report.doubtful.add(cause, record.location, excerpt(record.text))
            empty.append(record)
        else:
            if empty:
                yield from empty
                empty, longest_gap = Spool(), max(longest_gap, len(empty))
            yield record
    if is_unfinished := len(empty) >= max(_MIN_UNFINISHED_ROWS, 2 * longest_gap):
        report.notes.append(f"The last {len(empty):,} rows have no spans: read as unlabelled")
    yield from (replace(record, mentions=None) if is_unfinished else record for record in empty)
    yield from (_join(records, report) for records in by_text(partial))


class _RowReader:
    """Turns one file's rows into records, and keeps what they show of the file."""

    def __init__(self, report: Report) -> None:
        self._report, self._decoder, self._unread = report, TagDecoder(), UnreadFields(report)
        self._unit = OffsetUnit()
        self._own_key: str | None = None  # of a field that was read for its shape alone
        self._always_empty: set[str] | None = None  # the keys with [] in every unlabelled row

    def read(self, source: Source) -> Iterator[tuple[_Kind, Record]]:
        rows, leading = read_rows(source, self._report, self._parse), Spool()
        # The first rows are unlabelled, unless their empty list turns out to be that of the spans.
        for kind, record in rows:
            if record.mentions is None and kind is _Kind.WHOLE:
                leading.append(record)
                continue
            were_empty = self._own_key in (self._always_empty or ())
            for earlier in leading:
                yield _Kind.WHOLE, replace(earlier, mentions=[]) if were_empty else earlier
            yield kind, record
            yield from rows
            break
        else:
            yield from ((_Kind.WHOLE, record) for record in leading)
        self._unread.check()
        self._unit.check()
        self._decoder.report_repairs(self._report)
        if self._own_key:
            self._report.notes.append(f"Spans from the field {excerpt(self._own_key)}")

    def _parse(self, row: JsonObject, location: Location, report: Report) -> tuple[_Kind, Record]:
        passage = find_passage(row)
        found = find_annotation(row, passage, location, self._own_key)
        if found.spans and not passage.token_offsets and (tokens := next(token_lists(row), None)):
            self._unit.add(found.spans, passage.text, tokens, location)
        # Beside "ents", they are what `annotate` predicted.
        listed = None if "ents" in row else row.get("core_entities")
        core = parse_core(listed, ("text", "sentiment"), location, report)
        record = replace(self._record(found, passage.text, location), core=core)
        self._unread.add(row, record, found.key)
        if found.is_partial:
            return _Kind.PARTIAL, record
        if found.key and not has_role(found.key, "spans"):
            self._own_key = found.key
        if "answer" in row and row.keys() & {"_view_id", "_input_hash", "_task_hash", "spans"}:
            record = replace(record, mentions=_apply_prodigy_answer(row, record, report))
        if record.mentions is None:
            empty = {key for key, value in row.items() if value in ([], {})}
            self._always_empty = empty if self._always_empty is None else empty & self._always_empty
        is_doccano = "id" in row and bool(row.keys() & {"label", "labels", "relations"})
        is_empty = found.spans == [] == record.mentions
        return _Kind.MAYBE_UNFINISHED if is_doccano and is_empty else _Kind.WHOLE, record

    def _record(self, found: Found, text: str, location: Location) -> Record:
        if (sentence := found.sentence) is None:
            mentions = [to_annotation(s, text, location, self._report) for s in found.spans or ()]
            return Record(location, text, None if found.spans is None else mentions)
        record = self._decoder.decode(sentence, are_words=holds_words(Counter(sentence.tokens)))
        for mention in record.mentions or ():
            if not mention.label:
                self._report.dropped.add("unreadable tag", location, excerpt(mention.quote))
        return record


def _apply_prodigy_answer(
    row: JsonObject, record: Record, report: Report
) -> list[Annotation] | None:
    if row["answer"] in ("reject", "ignore"):
        report.ignored["the spans of rows that were rejected or ignored"] += 1
        return None
    if row.get("_view_id") == "ner":  # A yes or no to one span says nothing of the rest.
        return [Annotation(record.location, 0, len(record.text)), *(record.mentions or ())]
    return record.mentions or [] if row["answer"] == "accept" else record.mentions


def _join(records: list[Record], report: Report) -> Record:
    """Joins the rows of one text. UIE asks for a relation with a label such as 沈若岚的职业."""
    mentions = [mention for record in records for mention in record.mentions or ()]
    names = {mention.quote for mention in mentions}
    entities = [m for m in mentions if (m.label or "").rpartition("的")[0] not in names]
    if len(entities) < len(mentions):
        report.ignored["relations"] += len(mentions) - len(entities)
    is_labelled = any(record.mentions is not None for record in records)
    return replace(records[0], mentions=entities if is_labelled else None)

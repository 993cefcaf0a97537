"""Reads the 2019 Sohu contest: an article a line, with its core entities and no offsets."""

import re
from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.json_rows import parse_core, read_rows
from spacy_zh_attn_ner.corpus.record import Annotation, CoreAnnotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.unread import UnreadFields
from spacy_zh_attn_ner.doc.boundaries import inside_latin_word
from spacy_zh_attn_ner.doc.extensions import NEGATIVE, NEUTRAL, POSITIVE
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.arrays import Mask
from spacy_zh_attn_ner.util.errors import RowError

LABEL = "CORE"
EMOTIONS = {"POS": POSITIVE, "NEG": NEGATIVE, "NORM": NEUTRAL}
_CORE_KEY = "coreentityemotions"


def read(source: Source, report: Report) -> Iterator[Record]:
    unread = UnreadFields(report)

    def to_record(row: JsonObject, location: Location, report: Report) -> Record:
        record = _record(row, location, report)
        unread.add(row, record, _CORE_KEY if record.core else None)
        return record

    yield from read_rows(source, report, to_record)
    unread.check()


def _record(row: JsonObject, location: Location, report: Report) -> Record:
    title, content = row.get("title") or "", row.get("content") or ""
    if not (isinstance(title, str) and isinstance(content, str) and (title + content).strip()):
        raise RowError('row has no "title" or "content"')
    text, body_start = f"{title}\n{content}", len(title) + 1
    core = parse_core(row.get(_CORE_KEY), ("entity", "emotion"), location, report)
    if core is None:
        return Record(location, text, None, body_start=body_start)
    core = [
        CoreAnnotation(name, sentiment and EMOTIONS.get(sentiment.upper(), sentiment))
        for name, sentiment in core
    ]
    return Record(location, text, _mentions(core, text, location, report), None, core, body_start)


def _mentions(
    core: list[CoreAnnotation], text: str, location: Location, report: Report
) -> list[Annotation]:
    """Every occurrence of each entity, but for those within a longer one's."""
    mentions = []
    taken, inside = bytearray(len(text)), inside_latin_word(text)
    for name, sentiment in sorted(core, key=lambda entity: (-len(entity.text), entity.text)):
        if not (occurrences := _occurrences(name, text, inside)):
            report.doubtful.add("entity not in its text; it counts against recall", location, name)
        for start, end in occurrences:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                mentions.append(Annotation(location, start, end, LABEL, text[start:end], sentiment))
    return mentions


def _occurrences(name: str, text: str, inside: Mask) -> list[tuple[int, int]]:
    """Finds a name in any case. The "ai" of "said" counts only if there is no other match."""
    found = [match.span() for match in re.finditer(re.escape(name), text, re.IGNORECASE)]
    whole = [(start, end) for start, end in found if not (inside[start] or inside[end])]
    return whole or found

"""The 2019 Sohu contest: an article a line, with its core entities and no offsets."""

import re
from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.json_rows import JsonObject, UnusableRow, parse_core, read_rows
from spacy_zh_attn_ner.corpus.record import Core, Mention, Place, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.words import is_one_latin_word
from spacy_zh_attn_ner.files.source import Source

LABEL = "CORE"
EMOTIONS = {"POS": "positive", "NEG": "negative", "NORM": "neutral"}


def read(source: Source, report: Report) -> Iterator[Record]:
    return read_rows(source, report, _record)


def _record(row: JsonObject, place: Place, report: Report) -> Record:
    title, content = row.get("title") or "", row.get("content") or ""
    if not (isinstance(title, str) and isinstance(content, str) and (title + content).strip()):
        raise UnusableRow('row has no "title" or "content"')
    text, body_start = f"{title}\n{content}", len(title) + 1
    core = parse_core(row.get("coreentityemotions"), ("entity", "emotion"), place, report)
    if core is None:
        return Record(place, text, None, body_start=body_start)
    core = [Core(name, mood and EMOTIONS.get(mood.upper(), mood)) for name, mood in core]
    return Record(place, text, _mentions(core, text, place, report), None, core, body_start)


def _mentions(core: list[Core], text: str, place: Place, report: Report) -> list[Mention]:
    """Every occurrence of each entity, but for those within a longer one's."""
    mentions = []
    taken = bytearray(len(text))
    for name, sentiment in sorted(core, key=lambda entity: (-len(entity.text), entity.text)):
        if not (occurrences := _occurrences(name, text)):
            report.doubtful.add("entity not in its text; it counts against recall", place, name)
        for start, end in occurrences:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                mentions.append(Mention(place, start, end, LABEL, text[start:end], sentiment))
    return mentions


def _occurrences(name: str, text: str) -> list[tuple[int, int]]:
    """In any case. The "ai" of "said" counts only if there is no other."""
    found = [match.span() for match in re.finditer(re.escape(name), text, re.IGNORECASE)]
    whole = [
        span
        for span in found
        if not any(is_one_latin_word(text[at - 1 : at], text[at : at + 1]) for at in span)
    ]
    return whole or found

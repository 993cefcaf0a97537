"""Turns tagged rows into records, whichever of BIO, IOB1, BIOES, BMES and BILUO a file uses."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.columns import OUTSIDE, UNREADABLE, Row
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.words import join_tokens
from spacy_zh_attn_ner.util.errors import excerpt

# No prefix has two meanings among these schemes, so one table reads them all.
_OPENS = frozenset("BSU")
_CLOSES = frozenset("ELSU")


class _Scheme(NamedTuple):
    """Which edges of an entity a tagging scheme marks. A missing mark counts as a repair."""

    marks_starts: bool
    marks_ends: bool

    def fault(self, entity: list[Row]) -> str | None:
        if self.marks_starts and entity[0].tag.prefix not in _OPENS:
            return "entity starts with a stray inside or end tag"
        if self.marks_ends and entity[-1].tag.prefix not in _CLOSES:
            return "entity never closes"
        return None


def to_records(
    sentences: list[list[Row]], report: Report, *, are_words: bool = False
) -> Iterator[Record]:
    scheme = _find_scheme(sentences)
    for rows in sentences:
        text, offsets = join_tokens([row.token for row in rows], are_words=are_words)
        mentions = []
        for first, last in _entity_bounds(rows):
            entity = rows[first : last + 1]
            location, label = entity[0].location, entity[0].tag.label
            start, end = offsets[first][0], offsets[last][1]
            if any(row.tag is UNREADABLE for row in entity):
                label = None
            elif fault := scheme.fault(entity):
                report.repaired.add(fault, location, f"{label} {excerpt(text[start:end])}")
            mentions.append(Annotation(location, start, end, label, quote=text[start:end]))
        yield Record(rows[0].location, text, mentions)


def _entity_bounds(rows: list[Row]) -> Iterator[tuple[int, int]]:
    first = 0
    for index, row in enumerate(rows):
        if index + 1 == len(rows) or not _continues(row, rows[index + 1]):
            if row.tag is not OUTSIDE:
                yield first, index
            first = index + 1


def _continues(row: Row, following: Row) -> bool:
    """Whether two rows are in one entity. An unreadable tag joins any it might belong to."""
    left, right = row.tag, following.tag
    if left is OUTSIDE or right is OUTSIDE or left.prefix in _CLOSES or right.prefix in _OPENS:
        return False
    return left.label == right.label or UNREADABLE in (left, right)


def _find_scheme(sentences: list[list[Row]]) -> _Scheme:
    prefixes = Counter(row.tag.prefix for rows in sentences for row in rows)
    # One stray E- does not make a BIO file BIOES.
    marks_ends = 2 * sum(prefixes[prefix] for prefix in "MEL") >= max(prefixes["B"], 1)
    # IOB1 has B- only where two entities of one label touch.
    touching = sum(
        right.tag.prefix == "B" and left.tag.label == right.tag.label
        for rows in sentences
        for left, right in pairwise(rows)
    )
    return _Scheme(
        marks_starts=marks_ends or not 0 < touching == prefixes["B"], marks_ends=marks_ends
    )

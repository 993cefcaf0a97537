"""Spans that miss their text because it was edited after they were marked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from spacy_zh_attn_ner.corpus.offsets import SEARCH_RADIUS, fit_mentions
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.util.errors import excerpt

# One span's text may stand nearby by chance; this many in a row, all as far off, do not.
_WITNESSES = 3


def realign(record: Record, report: Report) -> Record:
    """Repairs only what is certain, and leaves the other spans as they are."""
    mentions = record.mentions or []
    if all(each.quote in (None, record.text[each.start : each.end]) for each in mentions):
        return record
    misses = [each for each, fit in zip(mentions, fit_mentions(record), strict=True) if not fit]
    outline = _outline(record.text)
    misses.sort(key=lambda mention: (mention.start, mention.end))
    options = {mention: shifts for mention in misses if (shifts := _shifts(mention, outline))}
    certain = {mention: 0 for mention, shifts in options.items() if 0 in shifts}
    for run, shifts in _runs({each: options[each] for each in options if each not in certain}):
        if len(shifts) == 1 and len({mention.start for mention in run}) >= _WITNESSES:
            certain |= dict.fromkeys(run, *shifts)
    moved = [_move(m, certain[m], record.text, report) if m in certain else m for m in mentions]
    return replace(record, mentions=moved)


def _outline(text: str) -> str:
    """As long as the text, with one kind of whitespace and one of punctuation."""
    return re.sub(r"[^\w ]", ".", re.sub(r"\s", " ", text))


def _shifts(mention: Annotation, outline: str) -> set[int]:
    """Every distance from the mention at which its text stands."""
    quote = _outline(mention.quote or "")
    if len(quote) != mention.end - mention.start or not quote.strip(" ."):
        return set()
    shifts, found = set(), max(mention.start - SEARCH_RADIUS, 0) - 1
    while (found := outline.find(quote, found + 1, max(mention.end + SEARCH_RADIUS, 0))) >= 0:
        shifts.add(found - mention.start)
    return shifts


def _runs(
    options: dict[Annotation, set[int]],
) -> Iterator[tuple[list[Annotation], set[int]]]:
    """Mentions in a row, and the shifts that suit them all."""
    run: list[Annotation] = []
    shared: set[int] = set()
    for mention, shifts in options.items():
        if not shared & shifts:
            yield run, shared
            run, shared = [], shifts
        run.append(mention)
        shared = shared & shifts
    yield run, shared


def _move(mention: Annotation, shift: int, text: str, report: Report) -> Annotation:
    start, end = mention.start + shift, mention.end + shift
    moved = replace(mention, start=start, end=end, quote=text[start:end])
    if mention.label:
        found = describe(moved, text)
        if shift:
            cause, given = "offsets shifted like their neighbours'", (mention.start, mention.end)
            report.repaired.add(cause, mention.location, f"{found}, given as {given}")
        else:
            cause = "span's text differs in punctuation only"
            report.repaired.add(
                cause, mention.location, f"{found}, given as {excerpt(mention.quote)}"
            )
    return moved

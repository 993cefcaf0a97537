"""Realigns spans that miss their text because it was edited after they were marked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from spacy_zh_attn_ner.corpus.offsets import SEARCH_RADIUS, candidate_offsets
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.util.errors import excerpt

# One span's text may stand nearby by chance; this many in a row, all as far off, do not.
_MIN_RUN_LENGTH = 3


def realign(record: Record, report: Report) -> Record:
    """Moves the spans whose true offsets are certain, and leaves the others as they are."""
    mentions = record.mentions or []
    if all(each.quote in (None, record.text[each.start : each.end]) for each in mentions):
        return record
    misaligned = [
        each for each, found in zip(mentions, candidate_offsets(record), strict=True) if not found
    ]
    normalized = _normalize(record.text)
    misaligned.sort(key=lambda mention: (mention.start, mention.end))
    options = {
        mention: shifts for mention in misaligned if (shifts := _shifts(mention, normalized))
    }
    certain = {mention: 0 for mention, shifts in options.items() if 0 in shifts}
    for run, shifts in _runs({each: options[each] for each in options if each not in certain}):
        if len(shifts) == 1 and len({mention.start for mention in run}) >= _MIN_RUN_LENGTH:
            certain |= dict.fromkeys(run, *shifts)
    moved = [_move(m, certain[m], record.text, report) if m in certain else m for m in mentions]
    return replace(record, mentions=moved)


def _normalize(text: str) -> str:
    """The text at the same length, with each whitespace as " " and each punctuation as "."."""
    return re.sub(r"[^\w ]", ".", re.sub(r"\s", " ", text))


def _shifts(mention: Annotation, normalized: str) -> set[int]:
    """Every distance from the mention at which its text stands."""
    quote = _normalize(mention.quote or "")
    if len(quote) != mention.end - mention.start or not quote.strip(" ."):
        return set()
    shifts, found = set(), max(mention.start - SEARCH_RADIUS, 0) - 1
    while (found := normalized.find(quote, found + 1, max(mention.end + SEARCH_RADIUS, 0))) >= 0:
        shifts.add(found - mention.start)
    return shifts


def _runs(
    options: dict[Annotation, set[int]],
) -> Iterator[tuple[list[Annotation], set[int]]]:
    """Groups consecutive mentions, each group with the shifts that suit all of it."""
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

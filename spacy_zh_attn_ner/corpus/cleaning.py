"""Checks spans against their text, and repairs or drops them, for every format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from spacy_zh_attn_ner.corpus.drift import realign
from spacy_zh_attn_ner.corpus.grouping import Repeats
from spacy_zh_attn_ner.corpus.offsets import (
    OFFSET_UNITS,
    SEARCH_RADIUS,
    Candidates,
    candidate_offsets,
)
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.doc.nesting import MAX_DEPTH
from spacy_zh_attn_ner.files.encoding import LONE_SURROGATE
from spacy_zh_attn_ner.util.errors import excerpt


def clean(records: Iterable[Record], report: Report, flat: bool) -> Spool:
    """Makes entities trimmed, and disjoint or nested. A dropped span stays, with no label."""
    aligned = Spool()
    # One tool wrote the file, so a span that shows how it counts settles those that do not.
    units = set(OFFSET_UNITS)
    for record in records:
        aligned.append(record := realign(_without_surrogates(record, report), report))
        units.intersection_update(*filter(None, candidate_offsets(record)))
    repeats = Repeats()
    max_depth = 1 if flat else MAX_DEPTH
    cleaned = Spool(repeats.add(_clean(record, units, max_depth, report)) for record in aligned)
    repeats.report(cleaned, report)
    if report.contents.inner_entities:
        return Spool(replace(record, is_nested=True) for record in cleaned)
    return cleaned


def _clean(record: Record, units: set[str], max_depth: int, report: Report) -> Record:
    if record.mentions:
        mentions = [
            _trim(_locate(mention, record.text, candidates, units, report), record.text, report)
            for mention, candidates in zip(record.mentions, candidate_offsets(record), strict=True)
        ]
        distinct = list(_merge_repeats(mentions, record.text, report))
        kept = _keep_longest(distinct, record.text, max_depth, report)
        record = replace(record, mentions=list(kept))
    report.contents.add(record)
    return record


def _without_surrogates(record: Record, report: Report) -> Record:
    text, count = LONE_SURROGATE.subn("\ufffd", record.text)
    if count:
        report.repaired.add("lone surrogate, now U+FFFD", record.location, excerpt(record.text))
    return replace(record, text=text)


def _locate(
    mention: Annotation, text: str, candidates: Candidates, units: set[str], report: Report
) -> Annotation:
    if not candidates:
        return _drop_misplaced(mention, text, report)
    likely = [unit for unit in candidates if unit in units] or list(candidates)
    start, end = candidates[likely[0]]
    located = replace(mention, start=start, end=end)
    if mention.label is None:
        return located
    alternative = next((unit for unit in likely if candidates[unit] != (start, end)), None)
    if located != mention:
        detail = f"{describe(located, text)}, given as ({mention.start}, {mention.end})"
        report.repaired.add(f"offsets in {likely[0]}", mention.location, detail)
    if alternative and mention.quote is None:
        cause = f'offsets may be in {alternative} (a "text" in each span would tell)'
        detail = (
            f"{describe(located, text)} would be {excerpt(text[slice(*candidates[alternative])])}"
        )
        report.doubtful.add(cause, mention.location, detail)
    return located


def _drop_misplaced(mention: Annotation, text: str, report: Report) -> Annotation:
    """Returns an unlabelled span that must hold the mention: at worst, the whole text."""
    start, end = max(mention.start, 0), min(mention.end, len(text))
    if mention.quote is None:
        cause, detail = "offsets mark no part of the text, or run past it", describe(mention, text)
    else:
        cause = "mismatch between a span's offsets and its text"
        detail = f"{describe(mention, text)} should be {excerpt(mention.quote)}"
        nearby = re.compile(re.escape(mention.quote)).finditer(
            text, start - SEARCH_RADIUS, start + SEARCH_RADIUS + len(mention.quote)
        )
        nearest = min(nearby, key=lambda match: abs(match.start() - start), default=None)
        start, end = (min(start, nearest.start()), max(end, nearest.end())) if nearest else (0, 0)
    if mention.label:
        report.misplaced_spans += 1
        report.dropped.add(cause, mention.location, detail)
    return Annotation(mention.location, *((start, end) if start < end else (0, len(text))))


def _trim(mention: Annotation, text: str, report: Report) -> Annotation:
    found = text[mention.start : mention.end]
    if mention.label is None or found == found.strip():
        return mention
    if found.isspace():
        report.dropped.add("span of whitespace only", mention.location, describe(mention, text))
        return _unlabelled(mention)
    report.repaired.add("whitespace trimmed from a span", mention.location, describe(mention, text))
    start = mention.end - len(found.lstrip())
    return replace(mention, start=start, end=start + len(found.strip()))


def _merge_repeats(mentions: list[Annotation], text: str, report: Report) -> Iterator[Annotation]:
    for _, same in groupby(sorted(mentions, key=_precedence), key=_precedence):
        first, *repeats = same
        sentiments = {mention.sentiment for mention in (first, *repeats) if mention.sentiment}
        if len(sentiments) > 1:
            report.dropped.add("sentiments that disagree", first.location, describe(first, text))
        elif repeats and first.label:
            report.repaired.add("repeated span merged", first.location, describe(first, text))
        yield replace(first, sentiment=sentiments.pop() if len(sentiments) == 1 else None)


def _keep_longest(
    mentions: list[Annotation], text: str, max_depth: int, report: Report
) -> Iterator[Annotation]:
    """Unlabels each mention that overlaps an earlier one, unless it can nest there.

    They must come sorted by precedence.
    """
    # The innermost entity at each offset, with its depth. An entity that comes earlier is no
    # shorter, so any overlap covers one end of the later.
    covering: dict[int, tuple[Annotation, int]] = {}
    for mention in mentions:
        start, end, depth = mention.start, mention.end, 0
        for kept, depth in filter(None, (covering.get(start), covering.get(end - 1))):
            is_inside = (
                kept.start <= start and end <= kept.end and kept.end - kept.start > end - start
            )
            if mention.label and not (is_inside and depth < max_depth):
                detail = f"{describe(mention, text)} gave way to {describe(kept, text)}"
                report.dropped.add("overlapping span", mention.location, detail)
                mention = _unlabelled(mention)
        if mention.label:
            covering.update(dict.fromkeys(range(start, end), (mention, depth + 1)))
            report.contents.inner_entities += depth > 0
        yield mention


def _precedence(mention: Annotation) -> tuple[int, int, str]:
    """The sort key of a mention: longest first, and never by the order of the file."""
    return mention.start - mention.end, mention.start, mention.label or ""


def _unlabelled(mention: Annotation) -> Annotation:
    return Annotation(mention.location, mention.start, mention.end)

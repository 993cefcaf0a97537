"""The one place where spans are checked against their text, repaired or dropped."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from spacy_zh_attn_ner.corpus.drift import realign
from spacy_zh_attn_ner.corpus.offsets import COUNTINGS, SEARCH_RADIUS, Fits, fit_mentions
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.files.encoding import LONE_SURROGATE
from spacy_zh_attn_ner.util.errors import excerpt


def clean(records: Iterable[Record], report: Report) -> Spool:
    """Records whose entities are trimmed and disjoint. What was dropped has lost its label."""
    aligned = Spool()
    # One tool wrote the file, so a span that shows how it counts settles those that do not.
    countings = set(COUNTINGS)
    for record in records:
        aligned.append(record := realign(_without_surrogates(record, report), report))
        countings.intersection_update(*filter(None, fit_mentions(record)))
    return Spool(_clean(record, countings, report) for record in aligned)


def _clean(record: Record, countings: set[str], report: Report) -> Record:
    if record.mentions:
        mentions = [
            _trim(_locate(mention, record.text, fit, countings, report), record.text, report)
            for mention, fit in zip(record.mentions, fit_mentions(record), strict=True)
        ]
        distinct = list(_merge_repeats(mentions, record.text, report))
        record = replace(record, mentions=list(_keep_longest(distinct, record.text, report)))
    report.count(record)
    return record


def _without_surrogates(record: Record, report: Report) -> Record:
    text, count = LONE_SURROGATE.subn("\ufffd", record.text)
    if count:
        report.repaired.add("lone surrogate, now U+FFFD", record.location, excerpt(record.text))
    return replace(record, text=text)


def _locate(
    mention: Annotation, text: str, fits: Fits, countings: set[str], report: Report
) -> Annotation:
    if not fits:
        return _drop_misplaced(mention, text, report)
    likely = [counting for counting in fits if counting in countings] or list(fits)
    start, end = fits[likely[0]]
    located = replace(mention, start=start, end=end)
    if mention.label is None:
        return located
    rival = next((counting for counting in likely if fits[counting] != (start, end)), None)
    if located != mention:
        detail = f"{describe(located, text)}, given as ({mention.start}, {mention.end})"
        report.repaired.add(f"offsets in {likely[0]}", mention.location, detail)
    if rival and mention.quote is None:
        cause = f'offsets may be in {rival} (a "text" in each span would tell)'
        detail = f"{describe(located, text)} would be {excerpt(text[slice(*fits[rival])])}"
        report.doubtful.add(cause, mention.location, detail)
    return located


def _drop_misplaced(mention: Annotation, text: str, report: Report) -> Annotation:
    """The stretch where the mention must be: the whole text, if nothing narrows it down."""
    start, end = max(mention.start, 0), min(mention.end, len(text))
    if mention.quote is None:
        cause, detail = "offsets mark no part of the text, or run past it", describe(mention, text)
    else:
        cause = "mismatch between a span's offsets and its text (ends are exclusive)"
        detail = f"{describe(mention, text)} should be {excerpt(mention.quote)}"
        nearby = re.compile(re.escape(mention.quote)).finditer(
            text, start - SEARCH_RADIUS, start + SEARCH_RADIUS + len(mention.quote)
        )
        nearest = min(nearby, key=lambda match: abs(match.start() - start), default=None)
        start, end = (min(start, nearest.start()), max(end, nearest.end())) if nearest else (0, 0)
    if mention.label:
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


def _keep_longest(mentions: list[Annotation], text: str, report: Report) -> Iterator[Annotation]:
    """Takes mentions in order of precedence."""
    # An entity that comes earlier is no shorter, so any overlap covers one end of the later.
    owners: dict[int, Annotation] = {}
    for mention in mentions:
        if mention.label and (winner := owners.get(mention.start) or owners.get(mention.end - 1)):
            detail = f"{describe(mention, text)} gave way to {describe(winner, text)}"
            report.dropped.add("overlapping span", mention.location, detail)
            mention = _unlabelled(mention)
        if mention.label:
            owners.update(dict.fromkeys(range(mention.start, mention.end), mention))
        yield mention


def _precedence(mention: Annotation) -> tuple[int, int, str]:
    """Longest first, and never by the order of the file."""
    return mention.start - mention.end, mention.start, mention.label or ""


def _unlabelled(mention: Annotation) -> Annotation:
    return Annotation(mention.location, mention.start, mention.end)

"""Joins the lines of a text that was wrapped at a fixed width, since no entity crosses a line."""

import re
from dataclasses import replace
from itertools import accumulate
from statistics import median_high

from spacy_zh_attn_ner.corpus.record import Record

# A line was wrapped if it has this share of the usual length. Latin letters are narrower.
_FULL = 0.8
_LINE = re.compile(r"([^\r\n]*)(\r?\n)")


def unwrap(record: Record) -> Record:
    """Removes the break after each full line. It goes by the text alone, never by the spans."""
    lines = list(_LINE.finditer(record.text))
    lengths = sorted(len(line[1]) for line in lines)
    full = _FULL * median_high(lengths[len(lengths) // 2 :] or [0])
    pieces = list(record.text)
    for line in lines:
        if len(line[1]) >= max(full, 1):
            pieces[line.start(2) : line.end(2)] = [""] * len(line[2])
    moved = list(accumulate(map(len, pieces), initial=0))
    mentions = record.mentions and [
        replace(each, start=moved[each.start], end=moved[each.end], quote=None)
        for each in record.mentions
    ]
    return replace(record, text="".join(pieces), mentions=mentions)

"""Converts offsets to code points, since annotation tools count characters in different ways."""

import re
from collections.abc import Iterator
from itertools import accumulate

from spacy_zh_attn_ner.corpus.record import Annotation, Record

# How many units a tool counts for a character beyond U+FFFF, and for the CR of a CRLF.
OFFSET_UNITS = {
    "code points": (1, 1),
    "UTF-16 units": (2, 1),
    "code points with CRLF as one": (1, 0),
    "UTF-16 units with CRLF as one": (2, 0),
}
SEARCH_RADIUS = 200  # bounded, so that a long text full of bad offsets stays cheap
ASTRAL_OR_CRLF = re.compile(r"[\U00010000-\U0010ffff]|\r\n")

# A mention's code-point offsets under each unit that fits it, the plainest unit first.
type Candidates = dict[str, tuple[int, int]]


def candidate_offsets(record: Record) -> Iterator[Candidates]:
    """Yields, for each mention, its offsets in each unit under which it fits the text."""
    indexes = {name: _index_by_offset(record.text, *sizes) for name, sizes in OFFSET_UNITS.items()}
    for mention in record.mentions or ():
        spans = {
            unit: (index[mention.start], index[mention.end])
            for unit, index in indexes.items()
            if mention.start < mention.end and mention.start in index and mention.end in index
        }
        yield {
            unit: span for unit, span in spans.items() if _is_plausible(mention, record.text, *span)
        }


def _index_by_offset(text: str, astral_units: int, cr_units: int) -> range | dict[int, int]:
    if not ASTRAL_OR_CRLF.search(text):
        return range(len(text) + 1)
    units = [1] * len(text)
    for match in ASTRAL_OR_CRLF.finditer(text):
        units[match.start()] = cr_units if match[0] == "\r\n" else astral_units
    # Backwards, so that an offset at a CRLF which counts as one stands before the CR.
    offsets = list(accumulate(units, initial=0))
    return {offsets[index]: index for index in reversed(range(len(offsets)))}


def _is_plausible(mention: Annotation, text: str, start: int, end: int) -> bool:
    if mention.quote is not None:
        return text[start:end].split() == mention.quote.split()
    return text[start - 1 : start + 1] != "\r\n"

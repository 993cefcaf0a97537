"""A user's list of names, as a hint on each character that one of them covers."""

from collections.abc import Iterable

import numpy as np

from spacy_zh_attn_ner.features.folding import NEWLINE, Codes, to_text
from spacy_zh_attn_ner.features.packing import Stream
from spacy_zh_attn_ner.features.words import WordIndex, hash_words
from spacy_zh_attn_ner.util.arrays import Ints
from spacy_zh_attn_ner.util.errors import SetupError

#: (name, label)
Entries = Iterable[tuple[str, str]]

# A single character would match everywhere.
MIN_LENGTH, MAX_LENGTH = 2, 32
# Each label has a row for each of these characters of a name. The index holds the first.
N_ROLES = 3
FIRST, INNER, LAST = range(N_ROLES)
# What the index holds for a string that only begins a name.
_PREFIX = -1


def index_names(entries: Entries, folding: Codes) -> WordIndex:
    """Names are folded as text is. A name with several labels takes the first."""
    labels: dict[str, int] = {}
    rows: dict[str, int] = {}
    for written, label in entries:
        codes = Stream([written], folding).codes[1:-1]
        if MIN_LENGTH <= len(codes) <= MAX_LENGTH and NEWLINE not in codes:
            rows.setdefault(to_text(codes), 1 + N_ROLES * labels.setdefault(label, len(labels)))
    if not rows:
        raise SetupError(f"The gazetteer has no name of {MIN_LENGTH} to {MAX_LENGTH} characters.")
    prefixes = {name[:end]: _PREFIX for name in rows for end in range(MIN_LENGTH, len(name))}
    return WordIndex.build(prefixes | rows)


def count_rows(index: WordIndex) -> int:
    return int(index.rows.max()) + N_ROLES if len(index.rows) else 0


def mark_names(index: WordIndex, stream: Stream) -> Ints:
    """Each position's row, or 0. Where names overlap, the longer one marks."""
    marks, is_edge = np.zeros(len(stream), np.int64), ~stream.within_latin()
    starts = np.flatnonzero(is_edge)
    for length in range(MIN_LENGTH, MAX_LENGTH + 1):
        cells = starts[starts + length < len(stream), None] + np.arange(length)
        rows = index.find(hash_words(stream.codes[cells].ravel(), np.full(len(cells), length)))
        is_name = (rows > 0) & is_edge[cells[:, -1] + 1]
        marks[cells[is_name]] = rows[is_name, None] + [FIRST, *[INNER] * (length - 2), LAST]
        starts = cells[rows != 0, 0]
        if not len(starts):
            break
    return marks

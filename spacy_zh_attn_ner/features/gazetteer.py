"""Turns a user's list of names into a feature of each character that one of them covers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from spacy.util import logger

from spacy_zh_attn_ner.features.folding import Folding
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.features.words import WordIndex, hash_words
from spacy_zh_attn_ner.files.names import read_names
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.arrays import Ints
from spacy_zh_attn_ner.util.errors import InputError, SetupError, is_off

#: (name, label)
type Entries = Iterable[tuple[str, str]]

# A single character would match everywhere.
MIN_LENGTH, MAX_LENGTH = 2, 32
# Each label has a row for each of these characters of a name. The index holds the first.
N_ROLES = 3
FIRST, INNER, LAST = range(N_ROLES)
# What the index holds for a string that only begins a name.
_PREFIX = -1


def read_gazetteer(path: str | None) -> list[tuple[str, str]] | None:
    """The (name, label) pairs of a file, for `[initialize.components.zh_attn_ner.gazetteer]`."""
    if path is None or is_off(path):
        return None
    source, encodings = Source(Path(path), advice="Save it as UTF-8."), Encodings()
    try:
        entries = read_names(source, encodings)
    except (InputError, OSError) as error:
        raise SetupError(f"Cannot read the gazetteer: {error}") from None
    logger.info("".join(encodings.summary()))
    if wrong := [each.pattern for each in entries if not isinstance(each.pattern, str)]:
        raise SetupError(f"{path}: a gazetteer takes names, and no token pattern like {wrong[0]}.")
    return [(str(each.pattern), each.label) for each in entries]


def index_names(entries: Entries, folding: Folding) -> WordIndex:
    """An index of the folded names. A name with several labels takes the first."""
    labels: dict[str, int] = {}
    rows: dict[str, int] = {}
    for written, label in entries:
        name = folding.name(written).strip(" \0")
        if MIN_LENGTH <= len(name) <= MAX_LENGTH and "\n" not in name:
            rows.setdefault(name, 1 + N_ROLES * labels.setdefault(label, len(labels)))
    if not rows:
        raise SetupError(f"The gazetteer has no name of {MIN_LENGTH} to {MAX_LENGTH} characters.")
    prefixes = {name[:end]: _PREFIX for name in rows for end in range(MIN_LENGTH, len(name))}
    return WordIndex.build(prefixes | rows)


def count_rows(index: WordIndex) -> int:
    """The number of embedding rows that `mark_names` needs for this index."""
    return int(index.rows.max()) + N_ROLES if len(index.rows) else 0


def mark_names(index: WordIndex, packed: PackedTexts) -> Ints:
    """Each position's embedding row, or 0. Where names overlap, the longer one counts.

    Returns: (position,)
    """
    marks, is_edge = np.zeros(len(packed), np.int64), ~packed.inside_latin_word()
    starts = np.flatnonzero(is_edge)
    for length in range(MIN_LENGTH, MAX_LENGTH + 1):
        cells = starts[starts + length < len(packed), None] + np.arange(length)
        rows = index.find(hash_words(packed.codes[cells].ravel(), np.full(len(cells), length)))
        is_name = (rows > 0) & is_edge[cells[:, -1] + 1]
        marks[cells[is_name]] = rows[is_name, None] + [FIRST, *[INNER] * (length - 2), LAST]
        starts = cells[rows != 0, 0]
        if not len(starts):
            break
    return marks

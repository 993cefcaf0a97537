"""Turns a user's list of names into a feature of each character that one of them covers."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from spacy.util import logger

from spacy_zh_attn_ner.features.folding import Codes, Folding
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.features.words import WordIndex, find_row, hash_word
from spacy_zh_attn_ner.files.names import read_names
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.arrays import Ints, Mask
from spacy_zh_attn_ner.util.errors import InputError, SetupError, is_off
from spacy_zh_attn_ner.util.jit import compiled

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
    return _mark(*index, packed.codes, packed.inside_latin_word())


@compiled
def _mark(hashes: Ints, rows: NDArray[np.int32], codes: Codes, is_inside_word: Mask) -> Ints:
    marks, lengths = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    for start in range(len(codes)):
        if is_inside_word[start]:
            continue
        for end in range(start + MIN_LENGTH, min(start + MAX_LENGTH + 1, len(codes))):
            row = find_row(hashes, rows, hash_word(codes, start, end))
            if not row:
                break
            if row == _PREFIX or is_inside_word[end]:
                continue
            for at in range(start, end):
                if end - start >= lengths[at]:
                    role = FIRST if at == start else LAST if at == end - 1 else INNER
                    marks[at], lengths[at] = row + role, end - start
    return marks

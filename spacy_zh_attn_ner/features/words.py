"""Words as features of characters: place, part of speech, and an index of known words."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.features.folding import Codes, to_codes
from spacy_zh_attn_ner.util.arrays import Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

# jieba's tag set. Saved models hold rows in this order, after one for any other tag.
_TAG_SET = (
    "a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nz o p q r rg rr "
    "rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq x y z zg"
)
PARTS_OF_SPEECH = _TAG_SET.split()
POS_IDS = {tag: row for row, tag in enumerate(PARTS_OF_SPEECH, start=1)}

# A character's place in its word is its distance from each end, counted up to this.
_REACH = 3
N_PLACES = 1 + (_REACH + 1) ** 2
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """A text's words. Each method gives one value for every character."""

    codes: Codes
    lengths: Ints
    pos_ids: Ints

    def starts(self) -> Mask:
        return ranks(self.lengths) == 0

    def places(self) -> Ints:
        """An id for each character's distances from the two ends of its word."""
        return _places(self.lengths)

    def parts_of_speech(self) -> Ints:
        return self.pos_ids.repeat(self.lengths)

    def hashes(self) -> Ints:
        return hash_words(self.codes, self.lengths).repeat(self.lengths)

    def rows(self, index: WordIndex) -> Ints:
        return index.find(hash_words(self.codes, self.lengths)).repeat(self.lengths)


class WordIndex(NamedTuple):
    """Maps words to rows of a vector table, without keeping their spelling."""

    hashes: Ints  # sorted
    rows: NDArray[np.int32]

    @classmethod
    def build(cls, rows_by_word: dict[str, int]) -> Self:
        lengths = np.array([len(word) for word in rows_by_word])
        hashes = hash_words(to_codes("".join(rows_by_word)), lengths)
        order = np.argsort(hashes)
        return cls(hashes[order], np.array(list(rows_by_word.values()), dtype=np.int32)[order])

    def find(self, hashes: Ints) -> Ints:
        """The row of each word, or 0."""
        return _find_rows(*self, hashes)


@compiled
def find_row(known: Ints, rows: NDArray[np.int32], hash_: np.int64) -> int:
    """The row of one word in a `WordIndex`, whose fields come first, or 0.

    Of equal hashes, which saved indexes have, the first counts.
    """
    first, size = 0, len(known)
    while size > 1:
        half = size // 2
        first, size = first + half * (known[first + half - 1] < hash_), size - half
    return rows[first] if size and known[first] == hash_ else 0


@compiled
def _find_rows(known: Ints, rows: NDArray[np.int32], hashes: Ints) -> Ints:
    found = np.empty(len(hashes), np.int64)
    for word, hash_ in enumerate(hashes):
        found[word] = find_row(known, rows, hash_)
    return found


@compiled
def hash_word(codes: Codes, start: int, end: int) -> np.int64:
    """A 64-bit polynomial hash of `codes[start:end]`. Saved indexes depend on it."""
    hash_ = np.uint64(0)
    for at in range(end - 1, start - 1, -1):
        hash_ = (hash_ + np.uint64(codes[at])) * _HASH_BASE
    return np.int64(hash_)


@compiled
def hash_words(codes: Codes, lengths: Ints) -> Ints:
    hashes, start = np.empty(len(lengths), np.int64), 0
    for word, length in enumerate(lengths):
        hashes[word] = hash_word(codes, start, start + length)
        start += length
    return hashes


@compiled
def _places(lengths: Ints) -> Ints:
    places, start = np.empty(lengths.sum(), np.int64), 0
    for length in lengths:
        for i in range(length):
            places[start + i] = 1 + min(i, _REACH) * (_REACH + 1) + min(length - 1 - i, _REACH)
        start += length
    return places


def ranks(lengths: Ints) -> Ints:
    """Each character's position in its word."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)

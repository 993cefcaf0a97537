"""Words as features of characters: segmentation, part of speech, and an index of known words."""

import zlib
from functools import cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rjieba import Jieba

from spacy_zh_attn_ner.arrays import Ints, Mask
from spacy_zh_attn_ner.features.folding import Codes, to_codes, to_text

# jieba's tag set. Saved models hold rows in this order, after one for any other tag.
_TAG_SET = (
    "a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt ns nt nz o p q r rg rr "
    "rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq x y z zg"
)
PARTS_OF_SPEECH = _TAG_SET.split()
_POS_IDS = {tag: row for row, tag in enumerate(PARTS_OF_SPEECH, start=1)}

# A character's place in its word is its distance from each end, counted up to this.
_REACH = 3
N_PLACES = 1 + (_REACH + 1) ** 2


class Words(NamedTuple):
    """A text's words. Each method gives one value for every character."""

    codes: Codes
    lengths: Ints
    pos_ids: Ints

    def starts(self) -> Mask:
        return _ranks(self.lengths) == 0

    def places(self) -> Ints:
        from_start = _ranks(self.lengths)
        from_end = np.repeat(self.lengths, self.lengths) - 1 - from_start
        return 1 + np.minimum(from_start, _REACH) * (_REACH + 1) + np.minimum(from_end, _REACH)

    def parts_of_speech(self) -> Ints:
        return np.repeat(self.pos_ids, self.lengths)

    def rows(self, index: "WordIndex") -> Ints:
        return np.repeat(index.find(hash_words(self.codes, self.lengths)), self.lengths)


class WordIndex(NamedTuple):
    """Maps words to rows of a vector table, without keeping their spelling."""

    hashes: Ints  # sorted
    rows: NDArray[np.int32]

    @classmethod
    def build(cls, rows_by_word: dict[str, int]) -> "WordIndex":
        lengths = np.array([len(word) for word in rows_by_word])
        hashes = hash_words(to_codes("".join(rows_by_word)), lengths)
        order = np.argsort(hashes)
        return cls(hashes[order], np.array(list(rows_by_word.values()), dtype=np.int32)[order])

    def find(self, hashes: Ints) -> Ints:
        """The row of each word, or 0."""
        nearest = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[nearest] == hashes, self.rows[nearest], 0).astype(np.int64)


def segment(codes: Codes) -> Words:
    tagged = _jieba().tag(to_text(codes))
    lengths = np.fromiter(map(len, map(itemgetter(0), tagged)), np.int64, len(tagged))
    pos_ids = np.array([_POS_IDS.get(tag, 0) for _, tag in tagged], dtype=np.int64)
    return Words(codes, lengths, pos_ids)


def hash_words(codes: Codes, lengths: Ints) -> Ints:
    """A 64-bit polynomial hash of each word. Saved indexes depend on it."""
    powers = np.cumprod(np.full(lengths.max(), 0x9E3779B97F4A7C15, dtype=np.uint64))
    terms = codes * powers[_ranks(lengths)]
    return np.add.reduceat(terms, np.cumsum(lengths) - lengths).view(np.int64)


@cache
def dictionary_fingerprint() -> int:
    """Tells one rjieba dictionary from another. It cannot be listed, so we probe it."""
    common = "中国人大学生会长江东南西北京山海天下一三不是的在有和王李张明华公司市"
    words = [first + second for first in common for second in common]
    answers = _jieba().tag("".join(words)), [_jieba().suggest_freq(word) for word in words]
    return zlib.crc32(repr(answers).encode())


@cache
def _jieba() -> Jieba:
    # Our own instance: any caller can add words to the one behind rjieba's functions.
    return Jieba()


def _ranks(lengths: Ints) -> Ints:
    """Each character's position in its word."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)

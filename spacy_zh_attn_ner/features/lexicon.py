"""The known words at each character, whatever the segmenter chose, as in SoftLexicon."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spacy_zh_attn_ner.features.folding import Codes
from spacy_zh_attn_ner.features.words import WordIndex, hash_words
from spacy_zh_attn_ner.util.arrays import Ints

LENGTHS = range(2, 7)


class Matches(NamedTuple):
    """The row of the longest word that starts at, ends at and runs through each position, or 0."""

    starting: Ints
    ending: Ints
    covering: Ints


def longest_words(index: WordIndex, codes: Codes) -> Matches:
    matches = Matches(*np.zeros((3, len(codes)), np.int64))
    for length in LENGTHS[: max(0, len(codes) - 1)]:
        ngrams = sliding_window_view(codes, length)
        rows = index.find(hash_words(ngrams.flatten(), np.full(len(ngrams), length)))
        rows = rows[starts := np.flatnonzero(rows)]
        matches.starting[starts] = matches.ending[starts + length - 1] = rows
        for step in range(1, length - 1):
            matches.covering[starts + step] = rows
    return matches

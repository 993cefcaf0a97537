"""Where text may be cut: at the ends of sentences, and never inside a Latin word."""

import re
from collections.abc import Iterator

import numpy as np

from spacy_zh_attn_ner.util.arrays import Mask, Offsets

SENTENCE_MARKS = "。！？；!?;"

# A title is passed over whole, since it may hold a "!" or a "?".
_SENTENCE_END = re.compile(rf"《[^《》\n]{{0,40}}》|(?P<end>[{SENTENCE_MARKS}]+[”’」』)）】]*|\n)")
_LATIN_WORD = re.compile("[A-Za-zＡ-Ｚａ-ｚ]{2,}|[0-9０-９]{2,}")


def sentences(text: str) -> Iterator[Offsets]:
    """The offsets of each sentence. A line break ends one, and belongs to none."""
    start = 0
    for match in _SENTENCE_END.finditer(text + "\n"):
        if mark := match["end"]:
            end = match.start() if mark == "\n" else match.end()
            if end > start:
                yield start, end
            start = match.end()


def inside_latin_word(text: str) -> Mask:
    """The offsets that lie between two Latin letters, or between two digits.

    Returns: (len(text) + 1,)
    """
    inside = np.zeros(len(text) + 1, dtype=bool)
    for word in _LATIN_WORD.finditer(text):
        inside[word.start() + 1 : word.end()] = True
    return inside

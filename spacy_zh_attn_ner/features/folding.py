"""Folds width, case and script, one character to one, so that offsets never move."""

import sys
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from spacy_zh_attn_ner import READY_WEIGHTS

type Codes = NDArray[np.uint32]

# What the characters that spell nothing fold to.
INVISIBLE, NEWLINE, SPACE = map(ord, "\0\n ")

_EMOJI = (range(0x2600, 0x27C0), range(0x2B00, 0x2C00), range(0x1F000, 0x1FB00))
_EMOJI_ELSEWHERE = "©®‼⁉™⌚⌛⏩⏪⏫⏬⏭⏮⏯⏰⏱⏲⏳⏸⏹⏺▪▫▶◀◻◼◽◾↔↕↖↗↘↙↩↪⤴⤵〰〽㊗㊙"
_EMOJI_MODIFIERS = (range(0xFE00, 0xFE10), range(0x20E3, 0x20E4), range(0xE0100, 0xE01F0))


def to_codes(text: str) -> Codes:
    """The text's code points, as an array."""
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


def to_text(codes: Codes) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le")


class Folding:
    """A table of what each character folds to.

    pairs: (n, 2), the code points that change, from and to
    """

    def __init__(self, pairs: NDArray[np.int32]) -> None:
        self.pairs = pairs
        self.table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
        self.table[pairs[:, 0]] = pairs[:, 1]

    def codes(self, text: str) -> Codes:
        return self.table[to_codes(text)]

    def text(self, text: str) -> str:
        return to_text(self.codes(text))

    def name(self, name: str) -> str:
        """The form in which two spellings of a name are equal."""
        return without_blanks(self.text(name))


def without_blanks(folded: str) -> str:
    """Folded text without its spaces and invisible characters, unless it has nothing else."""
    return folded.replace(" ", "").replace("\0", "") or folded


@cache
def ready_folding() -> Folding:
    """The ready pipeline's folding, which is read in a moment and needs no model."""
    with safe_open(READY_WEIGHTS, "numpy") as tensors:
        return Folding(tensors.get_tensor("features.folding"))


@cache
def default_folding() -> Folding:
    """The folding of a new model. It stores its own, so newer Unicode data cannot change it."""
    from opencc import OpenCC

    simplify = OpenCC("t2s").convert

    def fold(char: str) -> str:
        if char.isspace():
            return "\n" if char.splitlines() == [""] else " "
        if unicodedata.category(char) in ("Cc", "Cf") or _within(char, _EMOJI_MODIFIERS):
            return "\0"
        if char in _EMOJI_ELSEWHERE or _within(char, _EMOJI):
            return " "
        folded = unicodedata.normalize("NFKC", char).lower()
        folded = simplify(folded) if folded >= "\u3400" else folded
        return fold(folded) if len(folded) == 1 and folded != char else char

    # Planes 0 to 3 hold all letters and emoji, and plane 14 more invisible characters.
    codes = (*range(0xD800), *range(0xE000, 0x32400), *range(0xE0000, 0xE01F0))
    pairs = ((code, ord(fold(chr(code)))) for code in codes)
    return Folding(np.array([pair for pair in pairs if pair[0] != pair[1]], dtype=np.int32))


def _within(char: str, ranges: tuple[range, ...]) -> bool:
    return any(ord(char) in block for block in ranges)

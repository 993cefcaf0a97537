"""Packs a batch of texts into the one sequence that the network and the CRF read."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from spacy_zh_attn_ner.doc.boundaries import inside_latin_word
from spacy_zh_attn_ner.features.folding import (
    INVISIBLE,
    NEWLINE,
    SPACE,
    Codes,
    Folding,
    to_text,
)
from spacy_zh_attn_ner.features.words import Words, hash_words
from spacy_zh_attn_ner.util.arrays import Ints, Mask

NO_GAP, GAP, LATIN_GAP = range(3)
N_GAPS = 3


class PackedTexts:
    """The folded texts, with a line break before, between and after them.

    Spaces, emoji and invisible characters take no position in the sequence, so they cannot hide
    the name beside them, nor start or end an entity. A space or an emoji between two letters
    parts words, and is noted as a gap on the letter after it.
    """

    def __init__(self, texts: Sequence[str], folding: Folding) -> None:
        self.texts, self.folding = texts, folding
        folded = self._folded = folding.codes("\n".join(["", *texts, ""]))
        visible = np.flatnonzero(folded != INVISIBLE)
        #: The characters with their spaces, as a segmenter reads them.
        self.spaced = folded[visible]
        #: Each position's index in `spaced`.
        self.kept = np.flatnonzero(self.spaced != SPACE)
        #: Each position's offset in the joined texts.
        self.offsets = visible[self.kept]
        #: Each text's offset in the joined texts, and then their whole length.
        self.text_starts = np.cumsum([1, *(len(text) + 1 for text in texts)])
        self.codes = folded[self.offsets]
        self.line_breaks = self.codes == NEWLINE
        self.gaps = np.full(len(self.kept), NO_GAP)
        if len(self.kept) < len(self.spaced):
            self.gaps[1:] = np.where(np.diff(self.kept) > 1, self._gap_ids()[1:], NO_GAP)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def text(self) -> str:
        return to_text(self.codes)

    def folded(self, text_index: int) -> str:
        """One text, folded, with every character at its own offset."""
        return self._folded_text[
            self.text_starts[text_index] : self.text_starts[text_index + 1] - 1
        ]

    @cached_property
    def _folded_text(self) -> str:
        return to_text(self._folded)

    def clauses(self) -> Ints:
        """The number of each position's clause."""
        return np.cumsum(np.roll((self.codes == ord(",")) | (self.codes == ord(":")), 1))

    def locate(self, text_index: int, start: int, end: int) -> tuple[int, int]:
        """The positions that lie within `start:end` of one text."""
        shift = self.text_starts[text_index]
        first, stop = self.offsets.searchsorted((shift + start, shift + end))
        return int(first), int(stop)

    def bigrams(self) -> Ints:
        """A hash of each character and the next. None spans punctuation into a new clause."""
        following = np.where(_is_letter(self.codes), np.roll(self.codes, -1), NEWLINE)
        return hash_words(np.column_stack([self.codes, following]).ravel(), np.full(len(self), 2))

    def find(self, patterns: Sequence[re.Pattern[str]]) -> list[list[int]]:
        """The first position and the stop of each match in the folded text, spaces included."""
        text = to_text(self.spaced) if patterns else ""
        spans = [match.span() for pattern in patterns for match in pattern.finditer(text)]
        return [span for span in self.kept.searchsorted(spans).tolist() if span[0] < span[1]]

    def inside_latin_word(self) -> Mask:
        """Whether each position continues a Latin word or a number.

        Returns: (position,)
        """
        return inside_latin_word(to_text(self.spaced))[self.kept]

    def _gap_ids(self) -> Ints:
        """The id that a gap before each position would have. Beside punctuation it has none."""
        latin, letter = _is_latin(self.codes), _is_letter(self.codes)
        ids = np.full(len(self), NO_GAP)
        ids[1:][letter[1:] & letter[:-1]] = GAP
        ids[1:][latin[1:] & latin[:-1]] = LATIN_GAP
        return ids


class SegmentedTexts(PackedTexts):
    """Packed texts with the words that a segmenter finds in them."""

    def __init__(
        self, texts: Sequence[str], folding: Folding, segment: Callable[[Codes], Words]
    ) -> None:
        super().__init__(texts, folding)
        self.words = segment(self.spaced)

    def add_gaps(self, wanted: Mask) -> None:
        """Pretend that a space was typed before the wanted positions that start a word."""
        self.gaps[wanted & self.words.starts()[self.kept] & (self._gap_ids() == GAP)] = GAP


def _is_latin(codes: Codes) -> Mask:
    return _between(codes, "a", "z") | _between(codes, "0", "9")


def _is_letter(codes: Codes) -> Mask:
    return _is_latin(codes) | _between(codes, "\u3400", "\u9fff")


def _between(codes: Codes, low: str, high: str) -> Mask:
    return (ord(low) <= codes) & (codes <= ord(high))

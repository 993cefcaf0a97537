"""A batch of texts as the one chain of characters that the network and the CRF read."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from spacy_zh_attn_ner.features.folding import INVISIBLE, NEWLINE, SPACE, Codes, to_codes, to_text
from spacy_zh_attn_ner.features.words import Words, hash_words
from spacy_zh_attn_ner.util.arrays import Ints, Mask

NO_GAP, GAP, LATIN_GAP = range(3)
N_GAPS = 3


class Stream:
    """The folded texts, with a line break before, between and after them.

    Spaces, emoji and invisible characters take no position in the chain, so they cannot hide
    the name beside them, nor start or end an entity. A space or an emoji between two letters
    parts words, and is noted as a gap on the letter after it.
    """

    def __init__(self, texts: Sequence[str], folding: Codes) -> None:
        self.texts, self.folding = texts, folding
        folded = self._folded = folding[to_codes("\n".join(["", *texts, ""]))]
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
            self.gaps[1:] = np.where(np.diff(self.kept) > 1, self._gap_kinds()[1:], NO_GAP)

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
        """A hash of each character and the next. After punctuation, that would be a new clause."""
        following = np.where(_is_letter(self.codes), np.roll(self.codes, -1), NEWLINE)
        return hash_words(np.column_stack([self.codes, following]).ravel(), np.full(len(self), 2))

    def within_latin(self) -> Mask:
        """The positions that carry on a Latin word, or a number, from the position before."""
        runs = _between(self.codes, "a", "z"), _between(self.codes, "0", "9")
        return np.any([run & np.roll(run, 1) for run in runs], axis=0) & (self.gaps == NO_GAP)

    def _gap_kinds(self) -> Ints:
        """What a gap before each position would count as. Beside punctuation it says nothing."""
        latin, letter = _is_latin(self.codes), _is_letter(self.codes)
        kinds = np.full(len(self), NO_GAP)
        kinds[1:][letter[1:] & letter[:-1]] = GAP
        kinds[1:][latin[1:] & latin[:-1]] = LATIN_GAP
        return kinds


class SegmentedStream(Stream):
    def __init__(
        self, texts: Sequence[str], folding: Codes, segment: Callable[[Codes], Words]
    ) -> None:
        super().__init__(texts, folding)
        self.words = segment(self.spaced)

    def add_gaps(self, wanted: Mask) -> None:
        """Pretend that a space was typed before the wanted positions that start a word."""
        self.gaps[wanted & self.words.starts()[self.kept] & (self._gap_kinds() == GAP)] = GAP


def _is_latin(codes: Codes) -> Mask:
    return _between(codes, "a", "z") | _between(codes, "0", "9")


def _is_letter(codes: Codes) -> Mask:
    return _is_latin(codes) | _between(codes, "\u3400", "\u9fff")


def _between(codes: Codes, low: str, high: str) -> Mask:
    return (ord(low) <= codes) & (codes <= ord(high))

"""Packs a batch of texts into the one sequence that the network and the CRF read."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate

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
from spacy_zh_attn_ner.util.jit import compiled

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
        self._folded = folding.codes("\n".join(["", *texts, ""]))
        #: `spaced` is the characters with their spaces, as a segmenter reads them. `kept` is each
        #: position's index in that, and `offsets` is its offset in the joined texts.
        self.spaced, self.kept, self.offsets, self.codes, self.gaps = _pack(self._folded)
        #: Each text's offset in the joined texts, and then their whole length.
        self.text_starts = np.array([*accumulate((len(text) + 1 for text in texts), initial=1)])
        self.line_breaks = self.codes == NEWLINE

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def text(self) -> str:
        return to_text(self.codes)

    def folded(self, text_index: int) -> str:
        """One text, folded, with every character at its own offset."""
        start, stop = self.text_starts[text_index : text_index + 2].tolist()
        return self._folded_text[start : stop - 1]

    @cached_property
    def _folded_text(self) -> str:
        return to_text(self._folded)

    def clauses(self) -> Ints:
        """The number of each position's clause."""
        is_end = (self.codes == ord(",")) | (self.codes == ord(":"))
        return is_end.cumsum() - is_end

    def locate(self, text_index: int, start: int, end: int) -> tuple[int, int]:
        """The positions that lie within `start:end` of one text."""
        shift = self.text_starts[text_index]
        first, stop = self.offsets.searchsorted((shift + start, shift + end))
        return int(first), int(stop)

    def bigrams(self) -> Ints:
        """A hash of each character and the next. None spans punctuation into a new clause."""
        return hash_words(_pair_up(self.codes), np.full(len(self), 2))

    def find(self, patterns: Sequence[re.Pattern[str]]) -> list[list[int]]:
        """The first position and the stop of each match in the folded text, spaces included."""
        text = to_text(self.spaced) if patterns else ""
        spans = [match.span() for pattern in patterns for match in pattern.finditer(text)]
        positions = self.kept.searchsorted(spans).tolist() if spans else []
        return [span for span in positions if span[0] < span[1]]

    def inside_latin_word(self) -> Mask:
        """Whether each position continues a Latin word or a number.

        Returns: (position,)
        """
        return inside_latin_word(to_text(self.spaced))[self.kept]


class SegmentedTexts(PackedTexts):
    """Packed texts with the words that a segmenter finds in them."""

    def __init__(
        self, texts: Sequence[str], folding: Folding, segment: Callable[[Codes], Words]
    ) -> None:
        super().__init__(texts, folding)
        self.words = segment(self.spaced)
        if (covered := self.words.lengths.sum()) != len(self.spaced):
            raise ValueError(f"The words must cover {len(self.spaced)} characters: got {covered}")

    def add_gaps(self, wanted: Mask) -> None:
        """Pretend that a space was typed before the wanted positions that start a word."""
        for position in np.flatnonzero(wanted & self.words.starts()[self.kept]).tolist():
            if _gap_id(self.codes[position - 1], self.codes[position]) == GAP:
                self.gaps[position] = GAP


@compiled
def _pack(folded: Codes) -> tuple[Codes, Ints, Ints, Codes, Ints]:
    spaced, codes = np.empty(len(folded), np.uint32), np.empty(len(folded), np.uint32)
    kept, offsets = np.empty(len(folded), np.int64), np.empty(len(folded), np.int64)
    gaps, n_spaced, n = np.empty(len(folded), np.int64), 0, 0
    for offset, code in enumerate(folded):
        if code not in (INVISIBLE, SPACE):
            is_after_gap = n and spaced[n_spaced - 1] == SPACE
            gaps[n] = _gap_id(codes[n - 1], code) if is_after_gap else NO_GAP
            codes[n], kept[n], offsets[n] = code, n_spaced, offset
            n += 1
        if code != INVISIBLE:
            spaced[n_spaced] = code
            n_spaced += 1
    return spaced[:n_spaced], kept[:n], offsets[:n], codes[:n], gaps[:n]


@compiled
def _gap_id(before: int, after: int) -> int:
    """The id of a gap between two characters. Beside punctuation it has none."""
    if _is_latin(before) and _is_latin(after):
        return LATIN_GAP
    return GAP if _is_letter(before) and _is_letter(after) else NO_GAP


@compiled
def _pair_up(codes: Codes) -> Codes:
    pairs = np.empty(2 * len(codes), np.uint32)
    for position, code in enumerate(codes):
        pairs[2 * position] = code
        pairs[2 * position + 1] = codes[position + 1] if _is_letter(code) else NEWLINE
    return pairs


@compiled
def _is_latin(code: int) -> bool:
    return 0x61 <= code <= 0x7A or 0x30 <= code <= 0x39  # a to z, or 0 to 9


@compiled
def _is_letter(code: int) -> bool:
    return _is_latin(code) or 0x3400 <= code <= 0x9FFF

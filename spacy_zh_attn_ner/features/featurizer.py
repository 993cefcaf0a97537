"""The vocabularies that turn packed texts into ids."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.features.folding import (
    INVISIBLE,
    NEWLINE,
    SPACE,
    Folding,
    to_codes,
)
from spacy_zh_attn_ner.features.gazetteer import count_rows, mark_names
from spacy_zh_attn_ner.features.lexicon import Matches, longest_words
from spacy_zh_attn_ner.features.packing import N_GAPS, SegmentedTexts
from spacy_zh_attn_ner.features.pretrained import Vectors, reduce
from spacy_zh_attn_ner.features.segmenters import Segmenter
from spacy_zh_attn_ner.features.words import N_PLACES, PARTS_OF_SPEECH, WordIndex
from spacy_zh_attn_ner.util.arrays import Ints

# The learned character table grows in steps, since each step resets its optimizer state.
CHAR_BLOCK = 512
LEXICON_FEATURES = tuple(f"{name}_vector" for name in Matches._fields)


@dataclass
class CharIndex:
    """Maps characters to rows from 1, in the order that they were added. Row 0 is unknown."""

    codes: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))

    def __post_init__(self) -> None:
        # One more than needed, so that clipping sends higher code points to row 0.
        self._rows = np.zeros(self.codes.max(initial=0) + 2, dtype=np.int64)
        self._rows[self.codes] = np.arange(1, len(self.codes) + 1)

    def find(self, codes: NDArray[np.uint32]) -> Ints:
        return self._rows.take(codes, mode="clip")


class Featurizer:
    """A model's folding, segmenter and vocabularies."""

    def __init__(self, segmenter: Segmenter, folding: Folding) -> None:
        self.folding = folding
        self.segmenter = segmenter
        self.chars = CharIndex()
        self.vector_chars = CharIndex()
        self.vector_words = self.gazetteer = WordIndex(np.empty(0, np.int64), np.empty(0, np.int32))

    @property
    def table_rows(self) -> dict[str, int]:
        """The number of rows that each learned table needs."""
        return {
            "char": (len(self.chars.codes) // CHAR_BLOCK + 1) * CHAR_BLOCK,
            "gap": N_GAPS,
            "gazetteer": count_rows(self.gazetteer),
            "place": N_PLACES,
            "pos": 1 + len(PARTS_OF_SPEECH),
        }

    def adopt_char_vectors(self, vectors: Vectors, width: int) -> NDArray[np.float32]:
        """Index the single characters in `vectors`, and return their table."""
        rows = {key: row for key, row in self._fold_keys(vectors).items() if len(key) == 1}
        self.vector_chars = CharIndex(to_codes("".join(rows)).astype(np.int32))
        return reduce(vectors.table[list(rows.values())], width)

    def adopt_word_vectors(self, vectors: Vectors, width: int) -> NDArray[np.float32]:
        """Index the words in `vectors`, and return their table."""
        self.vector_words = WordIndex.build(
            {word: row + 1 for word, row in self._fold_keys(vectors).items()}
        )
        return reduce(vectors.table, width)

    def learn_chars(self, texts: Iterable[str]) -> None:
        """Adds the texts' new characters to the vocabulary."""
        codes = np.unique(self.folding.codes("".join(texts)))
        new = codes[(self.chars.find(codes) == 0) & ~np.isin(codes, (INVISIBLE, NEWLINE, SPACE))]
        if len(new):
            self.chars = CharIndex(np.concatenate([self.chars.codes, new.astype(np.int32)]))

    def pack(self, texts: Sequence[str]) -> SegmentedTexts:
        return SegmentedTexts(texts, self.folding, self.segmenter)

    def ids(self, packed: SegmentedTexts, names: Collection[str]) -> dict[str, Ints]:
        """The ids of the named features, each (position,)."""
        ids = {name: self._ids(packed, name) for name in names if name not in LEXICON_FEATURES}
        if len(ids) < len(names):
            matches = longest_words(self.vector_words, packed.codes)
            ids |= zip(LEXICON_FEATURES, matches, strict=True)
        return ids

    def _ids(self, packed: SegmentedTexts, name: str) -> Ints:
        match name:
            case "char":
                return self.chars.find(packed.codes)
            case "char_vector":
                return self.vector_chars.find(packed.codes)
            case "gap":
                return packed.gaps
            case "gazetteer":
                return mark_names(self.gazetteer, packed)
            case "place":
                return packed.words.places()[packed.kept]
            case "pos":
                return packed.words.parts_of_speech()[packed.kept]
            case "word":
                return packed.words.hashes()[packed.kept]
            case "word_vector":
                return packed.words.rows(self.vector_words)[packed.kept]
            case "bigram":
                return packed.bigrams()
            case "bigram_vector":
                return self.vector_words.find(packed.bigrams())
            case "offset":
                return packed.offsets
        raise KeyError(name)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "folding": self.folding.pairs,
            "chars": self.chars.codes,
            "vector_chars": self.vector_chars.codes,
            "word_hashes": self.vector_words.hashes,
            "word_rows": self.vector_words.rows,
            "gazetteer_hashes": self.gazetteer.hashes,
            "gazetteer_rows": self.gazetteer.rows,
            **self.segmenter.to_arrays(),
        }

    @classmethod
    def from_arrays(cls, segmenter: Segmenter, arrays: dict[str, np.ndarray]) -> Self:
        segmenter.from_arrays(arrays)
        self = cls(segmenter, Folding(arrays["folding"]))
        self.chars = CharIndex(arrays["chars"])
        self.vector_chars = CharIndex(arrays["vector_chars"])
        self.vector_words = WordIndex(arrays["word_hashes"], arrays["word_rows"])
        self.gazetteer = WordIndex(arrays["gazetteer_hashes"], arrays["gazetteer_rows"])
        return self

    def _fold_keys(self, vectors: Vectors) -> dict[str, int]:
        """The rows by folded key. Where keys fold together, the one already folded wins."""
        rows: dict[str, int] = {}
        for key, row in vectors.rows.items():
            folded = self.folding.text(key)
            # No segmenter sees an invisible character, and a last one would not change the hash.
            if folded and "\0" not in folded and (folded == key or folded not in rows):
                rows[folded] = row
        return rows

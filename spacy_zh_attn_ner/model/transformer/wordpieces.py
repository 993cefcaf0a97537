"""Tokenizes texts into an encoder's word pieces, and aligns those to characters."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from spacy_zh_attn_ner.doc import boundaries
from spacy_zh_attn_ner.features import windows
from spacy_zh_attn_ner.features.folding import SPACE, Folding, default_folding, to_codes, to_text
from spacy_zh_attn_ner.features.packing import LATIN_GAP, PackedTexts
from spacy_zh_attn_ner.util.arrays import Ints, Mask

_HAN = range(0x4E00, 0x9FA6)


class WordPieces(NamedTuple):
    """The word pieces of a batch of texts, in one sequence."""

    ids: Ints
    #: Where each sentence starts and ends among the pieces.
    sentences: list[tuple[int, int]]
    #: The piece of each offset in the joined texts, or `len(ids)` if it has none.
    rows: Ints


class WordPieceBucket(NamedTuple):
    """Windows of word pieces of about one length, padded at the end."""

    ids: Ints  # (batch, length), with the special pieces
    mask: Mask  # (batch, length)
    outputs: Ints  # (output,), the flat index of each output cell
    pieces: Ints  # (output,), the piece in each output cell


def encoder_folding() -> Folding:
    """The tagger's folding, but to the full-width punctuation that encoders were trained on."""
    widen = Folding(np.column_stack([to_codes(",:;!?()"), to_codes("，：；！？（）")]))
    table = widen.table[default_folding().table]
    changed = np.flatnonzero(table != np.arange(len(table)))
    return Folding(np.column_stack([changed, table[changed]]).astype(np.int32))


class WordPieceEncoder:
    """Tokenizes the folded text without its blanks, as the tagger reads it."""

    def __init__(self, tokenizer_json: str, folding: Folding) -> None:
        self.tokenizer_json, self.folding = tokenizer_json, folding
        self.tokenizer = Tokenizer.from_str(tokenizer_json)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # A user's "<s>" is text.
        framed = self.tokenizer.encode("a")
        inner = np.flatnonzero(np.logical_not(framed.special_tokens_mask))
        self.opening, self.closing = framed.ids[: inner[0]], framed.ids[inner[-1] + 1 :]

    def __reduce__(self) -> tuple[type, tuple]:
        return WordPieceEncoder, (self.tokenizer_json, self.folding)

    def reads_chinese(self) -> bool:
        """Whether the tokenizer knows Chinese characters.

        Without its files, transformers builds a tokenizer that knows only special pieces.
        """
        ids = self.tokenizer.encode("".join(map(chr, _HAN)), add_special_tokens=False).ids
        return len(set(ids)) > 2  # More than an unknown and a mark for the start of a word.

    def read(self, texts: Sequence[str]) -> WordPieces:
        packed = PackedTexts(texts, self.folding)
        # Only a space between Latin words tells the tokenizer anything.
        spaces = np.flatnonzero(packed.gaps == LATIN_GAP)
        text = to_text(np.insert(packed.codes, spaces, SPACE))
        ids: list[int] = []
        sentences = []
        piece_at = np.full(len(text), -1)
        for start, end in boundaries.sentences(text):
            encoding = self.tokenizer.encode(text[start:end], add_special_tokens=False)
            # Where several pieces spell one character, the last has seen all of it.
            for piece, (first, stop) in enumerate(encoding.offsets, start=len(ids)):
                piece_at[start + first : start + stop] = piece
            if encoding.ids:
                sentences.append((len(ids), len(ids) + len(encoding)))
                ids += encoding.ids
        rows = np.full(packed.text_starts[-1], -1)
        rows[packed.offsets] = np.delete(piece_at, spaces + np.arange(len(spaces)))
        return WordPieces(np.array(ids, dtype=np.int64), sentences, rows % (len(ids) + 1))

    def bucket(
        self, pieces: WordPieces, size: int, max_padding: int | None
    ) -> Iterator[WordPieceBucket]:
        """Yields buckets of windows of at most `size` pieces, counting the special ones."""
        before, after = len(self.opening), len(self.closing)
        found = windows.cover(pieces.sentences, size - before - after)
        for positions, mask, outputs in windows.bucket(windows.longest_first(found), max_padding):
            ends = before + mask.sum(axis=1, keepdims=True)
            ids = np.pad(pieces.ids[positions], ((0, 0), (before, after)))
            ids[:, :before] = self.opening
            np.put_along_axis(ids, ends + np.arange(after), self.closing, axis=1)
            row = outputs // mask.shape[1]
            yield WordPieceBucket(
                ids,
                np.arange(ids.shape[1]) < ends + after,
                outputs + before + row * (before + after),
                positions.ravel()[outputs],
            )

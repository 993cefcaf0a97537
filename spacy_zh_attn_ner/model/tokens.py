"""The tokens of a batch of Docs, set beside the positions that the network reads."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from spacy.attrs import ENT_IOB, IDX, SENT_START
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.tokenizer import Iob
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.util.arrays import Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

# Stands for the line break after a doc.
_SEPARATOR = np.zeros((1, 3), dtype=np.uint64)


class TokenTable:
    """A row for each token, and one for the line break after each doc."""

    def __init__(self, docs: Sequence[Doc], packed: PackedTexts) -> None:
        if len(docs) != len(packed.texts):
            raise ValueError(
                f"Expected the {len(packed.texts)} docs that were scored, got {len(docs)}"
            )
        columns = [IDX, ENT_IOB, SENT_START]
        rows = [part for doc in docs for part in (doc.to_array(columns), _SEPARATOR)]
        table = np.concatenate(rows).view(np.int64)
        #: Each doc's first row, and then the number of rows.
        self.first_rows = np.array([*accumulate((len(doc) + 1 for doc in docs), initial=0)])
        self.sentence_flags = table[:, 2]
        #: For each row: its doc, and whether it is in an entity already. For each position: the
        #: row that it lies in. And, (position + 1,), whether a row starts there.
        self.doc, self.is_preset, self.at, self.edges = _align(
            table, self.first_rows, packed.text_starts, packed.offsets
        )

    def locate(self, rows: Ints) -> tuple[list[int], list[int]]:
        """The index of each row's doc, and of its token in that doc."""
        docs = self.doc[rows]
        return docs.tolist(), (rows - self.first_rows[docs]).tolist()


@compiled
def _align(
    table: Ints, first_rows: Ints, text_starts: Ints, offsets: Ints
) -> tuple[Ints, Mask, Ints, Mask]:
    docs, starts = np.empty(len(table), np.int64), np.empty(len(table), np.int64)
    is_preset = np.empty(len(table), np.bool_)
    for doc in range(len(first_rows) - 1):
        for row in range(first_rows[doc], first_rows[doc + 1]):
            docs[row], starts[row] = doc, text_starts[doc] + table[row, 0]
            # An incoming O is no constraint: `entity_ruler` sets it on all that it does not match.
            is_preset[row] = table[row, 1] == Iob.BEGIN or table[row, 1] == Iob.INSIDE
        starts[first_rows[doc + 1] - 1] = text_starts[doc + 1] - 1
    at, edges, row = np.empty(len(offsets), np.int64), np.empty(len(offsets) + 1, np.bool_), -1
    for position, offset in enumerate(offsets):
        before = row
        while row + 1 < len(table) and starts[row + 1] <= offset:
            row += 1
        at[position], edges[position] = row, row > before
    edges[0] = edges[-1] = True
    return docs, is_preset, at, edges

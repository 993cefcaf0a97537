"""Linear projections of the embedding, kept as tables.

Every part of the embedding is a sum of table rows, so a projection is done once for each row, when
a text first uses it. That is most of an LSTM's work.
"""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.util.arrays import Ints, Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import aligned, item


class Table(NamedTuple):
    """Projected rows, as 16-bit multiples of a unit. Floats would take twice as long to fetch."""

    values: NDArray[np.int16]  # (row, width)
    units: Singles  # (row,)


@compiled
def add_rows(table: Table, rows: Ints, out: Singles, first: int) -> None:
    """Adds each position's rows to `out`, from its column `first` on. rows: (position, lookup)"""
    values, units = table
    for position in range(len(rows)):
        total = out[position, first:]
        for row in rows[position]:
            for j in range(len(total)):
                total[j] += item(values, (row, j)) * units[row]


class ProjectedEmbed:
    """A table for each of the `weights`, which are (width, embedding width)."""

    def __init__(self, embed: Embed, weights: Sequence[Singles]) -> None:
        self._embed, self._lookups = embed, list(embed.lookups())
        by_part = (
            torch.from_numpy(np.concatenate(weights)).double().split([*embed.parts.values()], 1)
        )
        self._weights = dict(zip(embed.parts, by_part, strict=True))
        self._widths = [len(weight) for weight in weights]
        *starts, size = np.cumsum([0, *(len(lookup.table) for lookup in self._lookups)])
        #: The lookups' rows are numbered end to end, from these starts.
        self._starts = np.array(starts)
        #: Each one's row in the tables, or -1. They fill in order, and take no memory until then.
        self._rows, self._n_rows, self._lock = np.full(size, -1), 0, Lock()
        self.tables = [
            Table(aligned((size, width), np.int16), np.empty(size, np.float32))
            for width in self._widths
        ]

    def rows_of(self, ids: Mapping[str, Ints]) -> Ints:
        """Each position's rows in the tables. It computes those that were not used before.

        Returns: (position, lookup)
        """
        ids = self._embed.rows_of(ids)
        by_lookup = np.array([ids[lookup.feature] for lookup in self._lookups])
        keys = np.add(by_lookup.T, self._starts, order="C")
        if (rows := self._rows[keys]).min() >= 0:
            return rows
        with self._lock:
            is_new = self._rows[keys] < 0
            for index in np.flatnonzero(is_new.any(axis=0)).tolist():
                self._project(index, np.unique(keys[is_new[:, index], index]))
        return self._rows[keys]

    def _project(self, index: int, keys: Ints) -> None:
        _, part, source = self._lookups[index]
        # In double precision, so that a row rounds the same whichever others come with it.
        projected = source.detach()[keys - self._starts[index]].double() @ self._weights[part].T
        rows = np.arange(self._n_rows, self._n_rows + len(keys))
        for table, own in zip(self.tables, projected.split(self._widths, 1), strict=True):
            values = own.numpy().astype(np.float32)
            units = np.abs(values).max(axis=1) / 32_767 + 1e-20
            table.values[rows], table.units[rows] = np.rint(values / units[:, None]), units
        self._rows[keys], self._n_rows = rows, self._n_rows + len(keys)

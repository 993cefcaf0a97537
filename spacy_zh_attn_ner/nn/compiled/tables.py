"""Linear projections of the embedding, kept as tables.

Every part of the embedding is a sum of table rows, so a projection is done once for each row, when
a text first uses it. That is most of an LSTM's work.
"""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.nn.compiled.matmul import matmul, pad_blocks, to_tiles
from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.util.arrays import Ints, Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import (
    LANES,
    aligned,
    item,
    load,
    maximum,
    padded,
    reduce_max,
    store,
    zeros_like,
)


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
        self._sources = [lookup.table.numpy(force=True) for lookup in self._lookups]
        edges = np.cumsum([*embed.parts.values()])[:-1]
        #: For each table, the tiles of each part.
        self._tiles = [
            {
                part: to_tiles(pad_blocks(pad_blocks(own.T).T))
                for part, own in zip(embed.parts, np.split(weight, edges, axis=1), strict=True)
            }
            for weight in weights
        ]
        *starts, size = np.cumsum([0, *(len(lookup.table) for lookup in self._lookups)])
        #: The lookups' rows are numbered end to end, from these starts.
        self._starts = np.array(starts)
        #: Each one's row in the tables, or -1. They fill in order, and take no memory until then.
        self._rows, self._n_rows, self._lock = np.full(size, -1), 0, Lock()
        self.tables = [
            Table(aligned((size, padded(len(weight))), np.int16), np.empty(size, np.float32))
            for weight in weights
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
            for index in is_new.any(axis=0).nonzero()[0].tolist():
                self._project(index, np.array([*set(keys[is_new[:, index], index].tolist())]))
        return self._rows[keys]

    def _project(self, index: int, keys: Ints) -> None:
        source, part = self._sources[index], self._lookups[index].part
        vectors = np.zeros((len(keys), padded(source.shape[1])), np.float32)
        vectors[:, : source.shape[1]] = source[keys - self._starts[index]]
        for table, tiles in zip(self.tables, self._tiles, strict=True):
            _write_rows(vectors, tiles[part], table, self._n_rows)
        self._rows[keys] = np.arange(self._n_rows, self._n_rows + len(keys))
        self._n_rows += len(keys)


@compiled
def _write_rows(vectors: Singles, tiles: Singles, table: Table, first: int) -> None:
    """Projects the vectors, and rounds them into the table from its row `first` on."""
    values, units = table
    projected = np.empty((len(vectors), values.shape[1]), np.float32)
    matmul(vectors, tiles, projected)
    for row in range(len(vectors)):
        sizes = zeros_like(projected)
        for j in range(0, values.shape[1], LANES):
            own = load(projected, (row, j))
            sizes = maximum(sizes, maximum(own, 0 - own))
        units[first + row] = unit = reduce_max(sizes) / 32_767 + 1e-20
        for j in range(0, values.shape[1], LANES):
            store(values, (first + row, j), load(projected, (row, j)) / unit)

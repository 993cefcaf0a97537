"""Products of small matrices, in floats or in 16-bit integers.

A CPU multiplies twice as many of those at once as it does floats. The scales depend on the weights
alone, so no answer depends on its batch.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.util.arrays import Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import (
    LANES,
    aligned,
    item,
    load,
    multiply_add,
    padded,
    store,
    zeros_like,
)

#: What an input of 1, the largest, becomes.
INPUT_SCALE = 2**13
#: So many inputs are taken in one turn of the innermost loop.
UNROLLED = 4


class QuantizedLinear(NamedTuple):
    """A linear layer for inputs from -1 to 1. Its output is `sums × scales + bias`."""

    #: As `to_tiles` lays them out, with the weights of two inputs in each int32.
    tiles: NDArray[np.int32]
    scales: Singles
    bias: Singles


def pad_blocks(array: Singles, n_blocks: int = 1) -> Singles:
    """Pads each of the equal blocks along the first axis to whole vectors, with zeros."""
    blocks = array.reshape(n_blocks, len(array) // n_blocks, prod(array.shape[1:]))
    extra = padded(blocks.shape[1]) - blocks.shape[1]
    blocks = np.pad(blocks, [(0, 0), (0, extra), (0, 0)])
    return blocks.reshape(len(array) + n_blocks * extra, *array.shape[1:])


def to_tiles(weight: NDArray[Any]) -> NDArray[Any]:
    """(output, input) as (tile, input × output in the tile), which is how `matmul` reads it."""
    n_tiles, n_inputs = len(weight) // LANES, weight.shape[1]
    tiles = aligned((n_tiles, n_inputs * LANES), weight.dtype)
    tiles[:] = weight.reshape(n_tiles, LANES, n_inputs).swapaxes(1, 2).reshape(tiles.shape)
    return tiles


def quantize(weight: Singles, bias: Singles) -> QuantizedLinear:
    """Rounds weights to int16. Each output takes the largest scale at which no sum can overflow.

    weight: (output, input), both padded
    """
    sizes = np.abs(weight)
    units = np.maximum(sizes.max(axis=1) / 32_767, sizes.sum(axis=1) * INPUT_SCALE / 2e9) + 1e-30
    pairs = np.rint(weight / units[:, None]).astype(np.int16, order="C").view(np.int32)
    return QuantizedLinear(to_tiles(pairs), (units / INPUT_SCALE).astype(np.float32), bias)


@compiled
def matmul(inputs: NDArray[Any], tiles: NDArray[Any], out: NDArray[Any]) -> None:
    """Multiplies each row by the tiles. All three are float32, or all are int32.

    inputs: (row, at least as many inputs as the tiles have)
    tiles: (tile, input × lane), with a multiple of `UNROLLED` inputs
    out: (at least as many rows, at least tile × lane)
    """
    n_rows, n_blocks = len(inputs), tiles.shape[1] // (UNROLLED * LANES)
    for tile in range(len(tiles)):
        column = tile * LANES
        # Four rows share each load of the weights, and their sums fit in AVX2's registers.
        for row in range(0, n_rows - 3, 4):
            a = b = c = d = zeros_like(out)
            for block in range(n_blocks):
                for step in range(UNROLLED):
                    k = block * UNROLLED + step
                    weights = load(tiles, (tile, k * LANES))
                    a = multiply_add(a, item(inputs, (row, k)), weights)
                    b = multiply_add(b, item(inputs, (row + 1, k)), weights)
                    c = multiply_add(c, item(inputs, (row + 2, k)), weights)
                    d = multiply_add(d, item(inputs, (row + 3, k)), weights)
            store(out, (row, column), a)
            store(out, (row + 1, column), b)
            store(out, (row + 2, column), c)
            store(out, (row + 3, column), d)
        for row in range(n_rows - n_rows % 4, n_rows):
            a = zeros_like(out)
            for block in range(n_blocks):
                for step in range(UNROLLED):
                    k = block * UNROLLED + step
                    a = multiply_add(a, item(inputs, (row, k)), load(tiles, (tile, k * LANES)))
            store(out, (row, column), a)

"""Multiplies an LSTM's states by its recurrent weights, in 16-bit integers.

A CPU multiplies twice as many of those at once as it does floats. The scales depend on the weights
alone, so no answer depends on its batch. numba caches this code inside `precomputed.py`, and sees
only changes to that file: touch it after editing this one.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from spacy_zh_attn_ner.util.jit import compiled

#: What a state of 1, the largest, becomes.
STATE_SCALE = 2**13
# The sums of this many gates, for two rows, stay in AVX2's registers.
TILE = 32


class Weights(NamedTuple):
    """Quantized recurrent weights, in the layout that `multiply` reads."""

    #: (tile, pair of inputs × gate in the tile × 2)
    tiles: NDArray[np.int16]
    #: (gate,): what turns a sum back into a float
    scales: NDArray[np.float32]


def quantize(weights: NDArray[np.float32]) -> Weights:
    """Rounds weights to int16. Each gate takes the largest scale at which no sum can overflow.

    weights: (gate, input)
    """
    padded = np.pad(weights, [(0, -len(weights) % TILE), (0, weights.shape[1] % 2)])
    sizes = np.abs(padded)
    units = np.maximum(sizes.max(axis=1) / 32_767, sizes.sum(axis=1) * STATE_SCALE / 2e9) + 1e-30
    whole = np.rint(padded / units[:, None]).astype(np.int16)
    tiles = whole.reshape(-1, TILE, padded.shape[1] // 2, 2).swapaxes(1, 2)
    return Weights(tiles.reshape(len(tiles), -1), (units / STATE_SCALE).astype(np.float32))


@compiled
def multiply(states: NDArray[np.int16], tiles: NDArray[np.int16], sums: NDArray[np.int32]) -> None:
    """Multiplies two states by the weights, and writes the products to `sums`.

    states: (2, input)
    sums: (2, gate)
    """
    for tile in range(len(tiles)):
        at = tile * TILE
        _multiply_tile(tiles[tile], states[0], states[1], sums[0, at:], sums[1, at:])  # type: ignore[call-arg]


@intrinsic
def _multiply_tile(_: Any, tile: Any, state: Any, state_2: Any, sums: Any, sums_2: Any) -> Any:
    """Multiplies two states by one tile of weights.

    It is written in LLVM's portable vectors, as LLVM finds no such instructions for a loop.
    """
    i16, i32 = ir.IntType(16), ir.IntType(32)
    pairs, products, gates = (
        ir.VectorType(*t) for t in [(i16, 2 * TILE), (i32, 2 * TILE), (i32, TILE)]
    )

    def codegen(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
        def load(array: Any, type_: ir.Type, index: ir.Value) -> ir.Value:
            return code.load(
                code.gep(code.bitcast(array.data, type_.as_pointer()), [index]), align=2
            )

        def shuffle(vector: ir.Value, lanes: Any) -> ir.Value:
            return code.shuffle_vector(vector, vector, gates(list(lanes)))

        weights, *rows = (
            context.make_array(type_)(context, code, value)
            for type_, value in zip(signature.args, values, strict=True)
        )
        totals = [cgutils.alloca_once_value(code, gates([0] * TILE)) for _ in range(2)]
        with cgutils.for_range(code, code.udiv(rows[0].nitems, rows[0].nitems.type(2))) as loop:
            block = code.sext(load(weights, pairs, loop.index), products)
            for row, total in zip(rows[:2], totals, strict=True):
                pair = shuffle(load(row, ir.VectorType(i32, 1), loop.index), [0] * TILE)
                terms = code.mul(block, code.sext(code.bitcast(pair, pairs), products))
                even, odd = (shuffle(terms, range(first, 2 * TILE, 2)) for first in range(2))
                code.store(code.add(code.load(total), code.add(even, odd)), total)
        for row, total in zip(rows[2:], totals, strict=True):
            code.store(code.load(total), code.bitcast(row.data, gates.as_pointer()), align=4)

    return types.void(tile, state, state_2, sums, sums_2), codegen

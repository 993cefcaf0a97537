"""What follows the BiLSTM in `default`: a narrow gated attention, and then linear outputs."""

from typing import NamedTuple

import numpy as np

from spacy_zh_attn_ner.nn.attention import NarrowGatedAttention
from spacy_zh_attn_ner.nn.compiled.lstm import sigmoid
from spacy_zh_attn_ner.nn.compiled.matmul import (
    INPUT_SCALE,
    UNROLLED,
    QuantizedLinear,
    matmul,
    pad_blocks,
    quantize,
    to_tiles,
)
from spacy_zh_attn_ner.util.arrays import Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import (
    LANES,
    exp,
    item,
    load,
    maximum,
    reduce_max,
    reduce_sum,
    store,
    zeros_like,
)

# The query, the key, the value and the gate.
N_PROJECTIONS = 4
# A logit this far under the largest counts for nothing.
_LOWEST = -40


class Attention(NamedTuple):
    """The weights of `linear(attention(states))`. Each head is padded to whole vectors."""

    projections: QuantizedLinear
    heads: int
    #: The linear layer. It stays in floats, as its rounding would show in the confidences.
    tiles: Singles
    bias: Singles


def compile_attention(
    layer: NarrowGatedAttention | None, weight: Singles, bias: Singles
) -> Attention:
    """Joins the attention, if there is one, with the linear layer that follows it."""
    heads = layer.attend.heads if layer else 0
    n_states = layer.gate.in_features if layer else weight.shape[1]
    # The last column is the bias.
    own, by_input = np.empty((0, n_states + 1), np.float32), pad_blocks(weight.T[:n_states], 2)
    if layer:
        linears, width = (layer.attend.project, layer.gate), layer.gate.out_features
        own = np.vstack([np.c_[each.weight.detach(), each.bias.detach()] for each in linears])
        own[:width] /= (width / heads) ** 0.5
        own = pad_blocks(own, N_PROJECTIONS * heads)
        by_input = np.vstack([by_input, pad_blocks(weight.T[n_states:], heads)])
    projections = quantize(pad_blocks(own.T[:-1], 2).T, own[:, -1].copy())
    return Attention(projections, heads, to_tiles(pad_blocks(by_input.T)), pad_blocks(bias))


@compiled
def run_attention(attention: Attention, states: Singles) -> Singles:
    """The outputs of one window, without the bias.

    states: (length, 2 × hidden), from `run_bilstm`
    Returns: (length, output padded to whole vectors)
    """
    (tiles, scales, bias), heads = attention.projections, attention.heads
    (length, n_states), width = states.shape, len(bias) // N_PROJECTIONS
    joined, rounded = (
        np.empty((length, n_states + width), np.float32),
        np.empty(states.shape, np.int16),
    )
    for t in range(length):
        for j in range(0, n_states, LANES):
            store(joined, (t, j), load(states, (t, j)))
            store(rounded, (t, j), load(states, (t, j)) * INPUT_SCALE)
    sums, projected = (
        np.empty((length, len(bias)), np.int32),
        np.empty((length, len(bias)), np.float32),
    )
    matmul(rounded.view(np.int32), tiles, sums)
    for t in range(length):
        for j in range(0, len(bias), LANES):
            store(projected, (t, j), load(sums, (t, j)) * load(scales, j) + load(bias, j))
    for head in range(heads):
        size = width // heads
        _attend(projected, head * size, size, joined, n_states)
    out = np.empty((length, len(attention.bias)), np.float32)
    matmul(joined, attention.tiles, out)
    return out


@compiled
def _attend(projected: Singles, first: int, size: int, out: Singles, shift: int) -> None:
    """Writes the gated attention of the head at column `first` to `out`, `shift` further on."""
    length, width = len(projected), projected.shape[1] // N_PROJECTIONS
    n_tiles = (length + LANES - 1) // LANES
    queries = np.empty((length, size), np.float32)
    keys = np.zeros((n_tiles, size * LANES), np.float32)
    values = np.zeros((size // LANES, (length + -length % UNROLLED) * LANES), np.float32)
    for t in range(length):
        for j in range(size):
            keys[t // LANES, j * LANES + t % LANES] = item(projected, (t, width + first + j))
        for j in range(0, size, LANES):
            store(queries, (t, j), load(projected, (t, first + j)))
            store(values, (j // LANES, t * LANES), load(projected, (t, 2 * width + first + j)))
    weights = np.empty((length, n_tiles * LANES), np.float32)
    matmul(queries, keys, weights)
    totals, mixed = _exponentiate(weights), queries
    matmul(weights, values, mixed)
    for t in range(length):
        for j in range(0, size, LANES):
            gate = sigmoid(load(projected, (t, 3 * width + first + j)))
            store(out, (t, shift + first + j), load(mixed, (t, j)) * gate * (1 / totals[t]))


@compiled
def _exponentiate(logits: Singles) -> Singles:
    """Does a softmax in place, but for its division. Returns each row's sum.

    logits: (length, length padded to whole vectors)
    """
    length, n_columns = logits.shape
    totals, padding = np.empty(length, np.float32), np.zeros(n_columns, np.float32)
    padding[length:] = -np.inf
    for t in range(length):
        tops = load(logits, (t, 0)) + load(padding, 0)
        for j in range(LANES, n_columns, LANES):
            tops = maximum(tops, load(logits, (t, j)) + load(padding, j))
        top, total = reduce_max(tops), zeros_like(logits)
        for j in range(0, n_columns, LANES):
            weights = exp(maximum(load(logits, (t, j)) + load(padding, j) - top, _LOWEST))
            store(logits, (t, j), weights)
            total = total + weights
        totals[t] = reduce_sum(total)
    return totals

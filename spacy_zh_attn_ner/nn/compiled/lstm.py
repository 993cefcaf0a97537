"""A BiLSTM whose input projection is read from tables."""

import numpy as np

from spacy_zh_attn_ner.nn.compiled.matmul import (
    INPUT_SCALE,
    QuantizedLinear,
    matmul,
    pad_blocks,
    quantize,
)
from spacy_zh_attn_ner.nn.compiled.tables import Table
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.util.arrays import Ints, Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import (
    LANES,
    Vector,
    exp,
    item,
    load,
    maximum,
    minimum,
    prefetch,
    store,
)

N_GATES = 4

#: The recurrent weights of the rightward and the leftward LSTM.
type Recurrence = tuple[QuantizedLinear, QuantizedLinear]


def compile_bilstm(lstm: BiLSTM) -> tuple[Singles, Recurrence]:
    """The input weights of both directions, (gate, embedding width), and the recurrent ones.

    The hidden size is padded to whole vectors, with units that stay at zero.
    """
    directions = [
        {name: _interleave(weight.numpy(force=True)) for name, weight in each.named_parameters()}
        for each in (lstm.rightward, lstm.leftward)
    ]
    rightward, leftward = (
        quantize(pad_blocks(own["weight_hh_l0"].T).T, own["bias_ih_l0"] + own["bias_hh_l0"])
        for own in directions
    )
    return np.vstack([own["weight_ih_l0"] for own in directions]), (rightward, leftward)


def _interleave(by_gate: Singles) -> Singles:
    """Pads each gate, and puts one vector of each side by side, so that they are read in order."""
    padded = pad_blocks(by_gate, N_GATES)
    return padded[np.arange(len(padded)).reshape(N_GATES, -1, LANES).swapaxes(0, 1).ravel()]


@compiled
def run_bilstm(recurrence: Recurrence, table: Table, rows: Ints, windows: Ints) -> Singles:
    """The states of some windows, which take each step together.

    table: the embedding, projected by the input weights
    rows: (position, lookup), in the table
    windows: (window, 4), longest first. The first columns are the start and the end.
    Returns: (window, length, 2 × hidden)
    """
    (values, units), n_gates = table, len(recurrence[0].bias)
    hidden, longest = n_gates // N_GATES, windows[0, 1] - windows[0, 0]
    out = np.zeros((len(windows), longest, 2 * hidden), np.float32)
    sums, output_gates = np.empty((len(windows), n_gates), np.int32), np.empty(hidden, np.float32)
    for direction in range(2):
        tiles, scales, bias = recurrence[direction]
        cells = np.zeros((len(windows), hidden), np.float32)
        states, active = np.zeros((len(windows), hidden), np.int16), len(windows)
        pairs = states.view(np.int32)
        for step in range(longest):
            while windows[active - 1, 1] - windows[active - 1, 0] <= step:
                active -= 1
            matmul(pairs[:active], tiles, sums)
            for n in range(active):
                position = windows[n, 1] - 1 - step if direction else windows[n, 0] + step
                upcoming = position - 1 if direction else position + 1  # A line break, at worst.
                for j in range(0, hidden, LANES):
                    # In torch's order: the input, forget, cell and output gates.
                    a, b, c, d = (4 * j, 4 * j + LANES, 4 * j + 2 * LANES, 4 * j + 3 * LANES)
                    i = load(sums, (n, a)) * load(scales, a) + load(bias, a)
                    f = load(sums, (n, b)) * load(scales, b) + load(bias, b)
                    g = load(sums, (n, c)) * load(scales, c) + load(bias, c)
                    o = load(sums, (n, d)) * load(scales, d) + load(bias, d)
                    half = direction * n_gates
                    for lookup in range(rows.shape[1]):
                        row, next_row = (
                            item(rows, (position, lookup)),
                            item(rows, (upcoming, lookup)),
                        )
                        prefetch(values, (next_row, half + a))
                        prefetch(values, (next_row, half + c))
                        i = i + load(values, (row, half + a)) * item(units, row)
                        f = f + load(values, (row, half + b)) * item(units, row)
                        g = g + load(values, (row, half + c)) * item(units, row)
                        o = o + load(values, (row, half + d)) * item(units, row)
                    store(cells, (n, j), load(cells, (n, j)) * sigmoid(f) + _gated_tanh(i, g))
                    store(output_gates, j, o)
                for j in range(0, hidden, LANES):
                    state = _gated_tanh(load(output_gates, j), load(cells, (n, j)))
                    store(states, (n, j), state * INPUT_SCALE)
                    store(out, (n, position - windows[n, 0], direction * hidden + j), state)
    return out


@compiled
def sigmoid(x: Vector) -> Vector:
    return 1 / (1 + _exp_of_minus(x))


@compiled
def _gated_tanh(gate: Vector, x: Vector) -> Vector:
    """sigmoid(gate) × tanh(x), with one division."""
    falling = _exp_of_minus(2 * x)
    return (1 - falling) / ((1 + falling) * (1 + _exp_of_minus(gate)))


@compiled
def _exp_of_minus(x: Vector) -> Vector:
    return exp(maximum(minimum(0 - x, 20), -20))

"""Prediction on a CPU, for a network that starts with a BiLSTM.

Every input is a sum of table rows, so the LSTM's input projection, which is most of its work, is
done once for each row, when a text first uses it.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.embed import Lookup
from spacy_zh_attn_ner.nn.layers import Parts
from spacy_zh_attn_ner.nn.quantized import STATE_SCALE, Weights, multiply, quantize
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.util.arrays import Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

type Array = NDArray[np.float32]


class PrecomputedBiLSTM:
    """Computes `lstm(embed(ids))`, and `linear(embed(ids))` for a linear layer without a bias.

    It is derived from their weights, and must be made anew when they change.
    """

    def __init__(
        self, parts: Parts, lookups: Sequence[Lookup], lstm: BiLSTM, linear: nn.Linear | None
    ) -> None:
        params = [dict(each.named_parameters()) for each in (lstm.rightward, lstm.leftward)]
        weight = torch.cat(
            [each["weight_ih_l0"] for each in params] + ([linear.weight] if linear else [])
        )
        self.projections = dict(
            zip(parts, weight.double().split([*parts.values()], 1), strict=True)
        )
        self.bias = torch.cat([each["bias_ih_l0"] + each["bias_hh_l0"] for each in params])
        self.hidden = lstm.width // 2
        self.recurrent = [quantize(each["weight_hh_l0"].numpy(force=True)) for each in params]
        #: Where each lookup's rows start in the tables, which take no memory until written.
        self.starts = np.cumsum([0, *(len(lookup.table) for lookup in lookups)])
        self.gates = torch.empty(self.starts[-1], len(self.bias))
        self.linear = torch.empty(self.starts[-1], len(weight) - len(self.bias))
        self.is_ready = np.zeros(self.starts[-1], dtype=bool)

    def rows_of(self, lookups: Sequence[Lookup]) -> Ints:
        """Each position's rows in the precomputed tables. It computes those not used before.

        Returns: (position, lookup)
        """
        rows = np.stack([lookup.rows.numpy() for lookup in lookups], axis=1) + self.starts[:-1]
        if (is_new := ~self.is_ready[rows]).any():
            for index in np.flatnonzero(is_new.any(axis=0)).tolist():
                self._project(lookups[index], index, np.unique(rows[is_new[:, index], index]))
        return rows

    def _project(self, lookup: Lookup, index: int, rows: Ints) -> None:
        # In double precision, so that a row rounds the same whichever others come with it.
        projected = (
            lookup.table[rows - self.starts[index]].double() @ self.projections[lookup.part].T
        )
        gates, linear = projected.float().tensor_split([len(self.bias)], dim=1)
        # Each position has one row of the first lookup. Threads that race here write the same.
        self.gates[rows], self.linear[rows] = gates if index else gates + self.bias, linear
        self.is_ready[rows] = True

    def read(self, rows: Ints, positions: Ints, mask: Mask) -> Tensor:
        """The BiLSTM's output for a bucket of windows.

        rows: (position, lookup), from `rows_of`
        positions, mask: (batch, length)
        Returns: (batch, length, 2 × hidden)
        """
        h = np.zeros((*mask.shape, 2 * self.hidden), np.float32)
        starts, lengths = positions[:, 0].copy(), mask.sum(axis=1)
        for direction, weights in enumerate(self.recurrent):
            _run(self.gates.numpy(), rows, starts, lengths, weights, direction, h)
        return torch.from_numpy(h)

    def read_linear(self, rows: Ints, positions: Ints) -> Tensor:
        """The linear layer's output at `positions`.

        Returns: (positions.size, width)
        """
        bags = torch.from_numpy(rows[positions.ravel()])
        return nn.functional.embedding_bag(bags, self.linear, mode="sum")


@compiled
def _run(
    table: Array,
    rows: Ints,
    starts: Ints,
    lengths: Ints,
    weights: Weights,
    direction: int,
    out: Array,
) -> None:
    """Runs one direction of the LSTM, two windows at a time, and fills its half of `out`.

    out: (window, length, 2 × hidden)
    """
    hidden = out.shape[2] // 2
    z, sums = np.empty(4 * hidden, np.float32), np.empty((2, len(weights.scales)), np.int32)
    c, states = np.empty((2, hidden), np.float32), np.empty((2, hidden + hidden % 2), np.int16)
    for first in range(0, len(starts), 2):
        pair = lengths[first : first + 2]
        c[:], states[:] = 0, 0
        for step in range(pair.max()):
            multiply(states, weights.tiles, sums)
            for n in range(len(pair)):
                if step < pair[n]:
                    t = pair[n] - 1 - step if direction else step
                    for j in range(len(z)):
                        z[j] = np.float32(sums[n, j]) * weights.scales[j]
                    _add_rows(z, table, rows[starts[first + n] + t], direction * len(z))
                    h = out[first + n, t, direction * hidden : (direction + 1) * hidden]
                    _step(z, c[n], h)
                    for j in range(hidden):
                        states[n, j] = np.int32(np.rint(h[j] * np.float32(STATE_SCALE)))


@compiled
def _add_rows(total: Array, table: Array, rows: Ints, column: int) -> None:
    for row in rows:
        lookup = table[row, column:]
        for j in range(len(total)):
            total[j] += lookup[j]


@compiled
def _step(z: Array, c: Array, h: Array) -> None:
    """One LSTM step, which updates the cell state `c` and the hidden state `h` in place.

    z: (4 × hidden,), torch's input, forget, cell and output gates before their activations
    """
    n = len(c)
    z_input, z_forget, z_cell, z_output = (z[:n], z[n : 2 * n], z[2 * n : 3 * n], z[3 * n :])
    for j in range(n):
        c[j] = _sigmoid(z_forget[j]) * c[j] + _sigmoid(z_input[j]) * _tanh(z_cell[j])
    for j in range(n):
        h[j] = _sigmoid(z_output[j]) * _tanh(c[j])


@compiled
def _sigmoid(x: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * x)


@compiled
def _tanh(x: np.float32) -> np.float32:
    """tanh by eleven terms of Lambert's continued fraction: within 1e-6, and it vectorises."""
    f = np.float32
    x = min(max(x, f(-7.62)), f(7.62))
    s = x * x
    num = ((((s + f(2145)) * s + f(675675)) * s + f(64324260)) * s + f(1964187225)) * s
    den = ((((f(66) * s + f(45045)) * s + f(7567560)) * s + f(413513100)) * s + f(6547290750)) * s
    return x * (num + f(13749310575)) / (den + f(13749310575))

"""The two compiled recursions of the CRF. Both normalise at every step.

They visit only legal transitions, and pass over the tags that cannot matter, so that their cost
grows with the number of labels and not with its square. A sequence's first position must allow
only tag 0.
"""

from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import numpy as np

from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask, Singles
from spacy_zh_attn_ner.util.jit import compiled
from spacy_zh_attn_ner.util.simd import (
    LANES,
    exp,
    if_positive,
    item,
    load,
    maximum,
    minimum,
    padded,
    reduce_max,
    reduce_sum,
    store,
    zeros_like,
)

# A reachable tag never underflows to zero, since the mask may leave no other way on.
FLOOR = 1e-250
# The forward pass leaves out a tag that adds less than this share to any next one.
NEGLIGIBLE = 1e-7
# It keeps every tag at positions so far apart, where what was left out can be made up for.
CHECKPOINT = 128


class SparseTransitions(NamedTuple):
    """The legal transitions, as a dense block and a few diagonals. Rows are padded to vectors.

    The block is from the tags that end an entity, or are O, to those that start one or are O.
    The diagonals hold the transitions within an entity, whose tags are neighbours.
    """

    sources: Ints
    targets: Ints
    #: (source, target)
    block: Floats
    #: (2, tag): the least and the greatest weight in each source's row of the block.
    ranges: Floats
    #: (diagonal,): `from - to`
    offsets: Ints
    #: (diagonal, to)
    diagonals: Floats


class Lattice(NamedTuple):
    """A transition matrix, in the forms that the recursions read."""

    #: (to, from)
    incoming: Singles
    scores: SparseTransitions
    #: The exponentials of the scores, and those of the transposed matrix.
    forward: SparseTransitions
    backward: SparseTransitions


def to_lattice(transitions: Singles) -> Lattice:
    """transitions: (from, to), with -inf for an illegal transition"""
    return _lattice_of(transitions.tobytes())


@lru_cache(4)
def _lattice_of(data: bytes) -> Lattice:
    flat = np.frombuffer(data, np.float32)
    scores = flat.reshape(n_tags := isqrt(len(flat)), n_tags).astype(np.float64)
    legal, factors = scores > -np.inf, np.exp(scores)
    return Lattice(
        _pad_rows(scores.T, -np.inf).astype(np.float32),
        _to_sparse(scores, legal, -np.inf),
        _to_sparse(factors, legal, 0.0),
        _to_sparse(factors.T, legal.T, 0.0),
    )


def _to_sparse(weights: Floats, legal: Mask, illegal: float) -> SparseTransitions:
    in_block = (legal == legal[0]).all(axis=1)
    sources, targets = np.flatnonzero(in_block), np.flatnonzero(legal[0])
    block = weights[sources][:, targets]
    ranges = np.full((2, padded(len(legal))), illegal)
    ranges[:, sources] = block.min(axis=1), block.max(axis=1)
    starts, ends = np.nonzero(legal & ~in_block[:, None])
    offsets, rows = np.unique(starts - ends, return_inverse=True)
    diagonals = np.full((len(offsets), padded(len(legal))), illegal)
    diagonals[rows, ends] = weights[starts, ends]
    return SparseTransitions(
        sources, targets, _pad_rows(block, illegal), ranges, offsets, diagonals
    )


def _pad_rows(matrix: Floats, value: float) -> Floats:
    wider = np.full((len(matrix), padded(matrix.shape[1])), value)
    wider[:, : matrix.shape[1]] = matrix
    return wider


@compiled
def viterbi(
    emissions: Singles, allowed: Mask, sparse: SparseTransitions, incoming: Singles
) -> Ints:
    """The tags of the best path. The transitions are those of a `Lattice`.

    emissions, allowed: (position, tag)
    Returns: (position,)
    """
    sources, targets, block, ranges, offsets, diagonals = sparse
    length, width = len(emissions), ranges.shape[1]
    history, entering = np.empty((length, width), np.float32), np.empty(block.shape[1])
    # The scores start at `width`, so that a diagonal may reach past either end.
    scores, best = np.full(3 * width, -np.inf), np.full(width, -np.inf)
    via_block, emitted = np.full(width, -np.inf), np.full(width, -np.inf)
    scores[width] = 0.0
    for t in range(length):
        tops = load(scores, width) + load(ranges, (0, 0))
        for j in range(LANES, width, LANES):
            tops = maximum(tops, load(scores, width + j) + load(ranges, (0, j)))
        entering[:] = assured = reduce_max(tops)
        for row in range(len(sources)):
            score = item(scores, width + sources[row])
            if score + item(ranges, (1, sources[row])) >= assured:  # Or it wins nowhere.
                for j in range(0, len(entering), LANES):
                    store(entering, j, maximum(load(entering, j), load(block, (row, j)) + score))
        _scatter(entering, targets, via_block)
        _read_allowed(emissions, allowed, t, emitted)
        tops = zeros_like(best) - np.inf
        for j in range(0, width, LANES):
            own = load(via_block, j)
            for k in range(len(offsets)):
                own = maximum(own, load(scores, width + j + offsets[k]) + load(diagonals, (k, j)))
            store(best, j, own + load(emitted, j))
            tops = maximum(tops, load(best, j))
        top = reduce_max(tops)
        for j in range(0, width, LANES):
            store(scores, width + j, load(best, j) - top)
            store(history, (t, j), load(best, j) - top)
    return _backtrack(history, incoming)


@compiled
def _backtrack(history: Singles, incoming: Singles) -> Ints:
    """The path that ends at the best tag. One tag's source is cheaper to find than all to keep."""
    path = np.zeros(len(history), np.int64)
    for tag in range(len(incoming)):
        if history[-1, tag] > history[-1, path[-1]]:
            path[-1] = tag
    for t in range(len(history) - 2, -1, -1):
        tag, source = path[t + 1], 0
        tops = load(history, (t, 0)) + load(incoming, (tag, 0))
        for j in range(LANES, history.shape[1], LANES):
            tops = maximum(tops, load(history, (t, j)) + load(incoming, (tag, j)))
        top = reduce_max(tops)
        while source + 1 < len(incoming) and history[t, source] + incoming[tag, source] < top:
            source += 1
        path[t] = source
    return path


@compiled
def forward_pass(
    emissions: Singles, allowed: Mask, sparse: SparseTransitions, tracked: Ints, is_reversed: bool
) -> tuple[Floats, Floats, Floats]:
    """The forward algorithm, on `Lattice.forward` or, reversed, on `Lattice.backward`.

    emissions, allowed: (position, tag)
    tracked: (position, k), tags. Tracking few keeps memory small on long text.
    Returns: the log of the weight that comes into each tracked tag from the normalised position
        before, (position, k); the log of what each position was divided by, (position,); and, at
        each checkpoint, every tag's weight after its emission, or before it if reversed
    """
    sources, targets, block, ranges, offsets, diagonals = sparse
    length, width = len(emissions), ranges.shape[1]
    alpha, scales, entering = np.empty(tracked.shape), np.empty(length), np.empty(block.shape[1])
    checkpoints = np.empty(((length - 1) // CHECKPOINT + 1, width))
    message, incoming = np.zeros(3 * width), np.empty(width)
    via_block, emitted = np.zeros(width), np.full(width, -np.inf)
    for step in range(length):
        t = length - 1 - step if is_reversed else step
        tops = zeros_like(message)
        for j in range(0, width, LANES):
            tops = maximum(tops, load(message, width + j) * load(ranges, (0, j)))
        entering[:], least = 0.0, NEGLIGIBLE * reduce_max(tops)
        for row in range(len(sources)):
            weight = item(message, width + sources[row])
            if weight * item(ranges, (1, sources[row])) > least:
                for j in range(0, len(entering), LANES):
                    store(entering, j, load(entering, j) + load(block, (row, j)) * weight)
        _scatter(entering, targets, via_block)
        via_block[0] += step == 0
        _read_allowed(emissions, allowed, t, emitted)
        tops = zeros_like(message) - np.inf
        for j in range(0, width, LANES):
            own = load(via_block, j)
            for k in range(len(offsets)):
                own = own + load(message, width + j + offsets[k]) * load(diagonals, (k, j))
            own = if_positive(load(emitted, j) + 1e300, own, 0)
            store(incoming, j, own)
            tops = maximum(tops, if_positive(own, load(emitted, j), -np.inf))
        top, totals = reduce_max(tops), zeros_like(message)
        for j in range(0, width, LANES):
            factors = exp(minimum(maximum(load(emitted, j) - top, -700), 0))
            own = if_positive(load(incoming, j), maximum(load(incoming, j) * factors, FLOOR), 0)
            store(message, width + j, own)
            totals = totals + own
        total = reduce_sum(totals)
        for j in range(width, 2 * width, LANES):
            store(message, j, load(message, j) * (1 / total))
        scales[t] = top + np.log(total)
        for k in range(tracked.shape[1]):
            alpha[t, k] = np.log(incoming[tracked[t, k]])
        if t % CHECKPOINT == 0:
            for j in range(0, width, LANES):
                kept = load(incoming, j) if is_reversed else load(message, width + j)
                store(checkpoints, (t // CHECKPOINT, j), kept)
    return alpha, scales, checkpoints


@compiled
def _scatter(values: Floats, tags: Ints, out: Floats) -> None:
    for index in range(len(tags)):
        out[np.uint64(tags[index])] = values[index]  # Unsigned, so numba tests for no negative.


@compiled
def _read_allowed(emissions: Singles, allowed: Mask, t: int, out: Floats) -> None:
    """Copies one position's emissions, with -inf for the tags that are not allowed."""
    for tag in range(emissions.shape[1]):
        out[tag] = item(emissions, (t, tag)) if item(allowed, (t, tag)) else -np.inf

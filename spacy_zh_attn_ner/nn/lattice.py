"""The two compiled recursions of the CRF. Both normalise at every step.

They visit only legal transitions, and pass over the tags that cannot matter, so that their cost
grows with the number of labels and not with its square. A sequence's first position must allow
only tag 0.
"""

from functools import lru_cache
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

# A reachable tag never underflows to zero, since the mask may leave no other way on.
FLOOR = 1e-250
# The forward pass leaves out a tag that adds less than this share to any next one.
NEGLIGIBLE = 1e-8
# The block's rows are padded to whole vectors.
_LANES = 8

type Tags = NDArray[np.uint32]


class SparseTransitions(NamedTuple):
    """The legal transitions, as a dense block and a list of the others.

    The block is from the tags that end an entity, or are O, to those that start one or are O.
    """

    sources: Tags
    targets: Tags
    #: (source, target)
    block: Floats
    #: (source, 2): the least and the greatest weight in each row of the block.
    ranges: Floats
    #: (transition, 2): from and to, in order of the first.
    pairs: Tags
    weights: Floats


def to_sparse(transitions: NDArray[np.float32]) -> SparseTransitions:
    """Keeps only the legal transitions.

    transitions: (from, to), with -inf for an illegal transition
    """
    sources, targets, pairs, cells, others = _layout((transitions > -np.inf).tobytes())
    flat = transitions.astype(np.float64).ravel()
    block = flat[cells]
    ranges = np.column_stack([block.min(axis=1), block.max(axis=1)])
    return SparseTransitions(sources, targets, block, ranges, pairs, flat[others])


@lru_cache(16)
def _layout(mask: bytes) -> tuple[Tags, Tags, Tags, Ints, Ints]:
    """The sources, targets and pairs, and where the block's and the pairs' weights lie."""
    legal = np.frombuffer(mask, bool).reshape(n_tags := isqrt(len(mask)), n_tags)
    in_block = (legal == legal[0]).all(axis=1)
    sources, targets = np.flatnonzero(in_block), np.flatnonzero(legal[0])
    pairs = np.argwhere(legal & ~in_block[:, None]).copy()
    cells = sources[:, None] * n_tags + np.pad(targets, (0, -len(targets) % _LANES), "edge")
    others = pairs[:, 0] * n_tags + pairs[:, 1]
    return (
        sources.astype(np.uint32),
        targets.astype(np.uint32),
        pairs.astype(np.uint32),
        cells,
        others,
    )


@compiled
def viterbi(emissions: NDArray[np.float32], allowed: Mask, transitions: SparseTransitions) -> Ints:
    """The tags of the best path.

    emissions, allowed: (position, tag)
    Returns: (position,)
    """
    sources, targets, block, ranges, pairs, weights = transitions
    length, n_tags = emissions.shape
    backpointers = np.zeros((length, n_tags), np.uint16)
    scores, best = np.full(n_tags, -np.inf), np.empty(n_tags)
    scores[0] = 0.0
    for t in range(length):
        best[:], assured = -np.inf, -np.inf
        for row, source in enumerate(sources):
            assured = max(assured, scores[source] + ranges[row, 0])
        for row, source in enumerate(sources):
            if scores[source] + ranges[row, 1] >= assured:  # Or it wins nowhere.
                for column, tag in enumerate(targets):
                    candidate = scores[source] + block[row, column]
                    if candidate > best[tag]:
                        best[tag], backpointers[t, tag] = candidate, source
        for index in range(len(pairs)):
            source, tag = pairs[index, 0], pairs[index, 1]
            candidate = scores[source] + weights[index]
            if candidate > best[tag]:
                best[tag], backpointers[t, tag] = candidate, source
        top = -np.inf
        for tag in range(n_tags):
            scores[tag] = best[tag] + emissions[t, tag] if allowed[t, tag] else -np.inf
            top = max(top, scores[tag])
        for tag in range(n_tags):
            scores[tag] -= top
    path = np.empty(length, np.int64)
    path[-1] = np.argmax(scores)
    for t in range(length - 1, 0, -1):
        path[t - 1] = backpointers[t, path[t]]
    return path


@compiled
def forward_pass(
    emissions: NDArray[np.float32],
    allowed: Mask,
    transitions: SparseTransitions,
    tracked: Ints,
) -> tuple[Floats, Floats]:
    """The forward algorithm.

    emissions, allowed: (position, tag)
    tracked: (position, k), tags. Tracking few keeps memory small on long text.
    Returns, as logs: the weight that comes into each tracked tag from the normalised position
    before, (position, k); and what each position was divided by, (position,)
    """
    sources, targets, pairs = transitions.sources, transitions.targets, transitions.pairs
    block, ranges = np.exp(transitions.block), np.exp(transitions.ranges)
    factors, (length, n_tags) = np.exp(transitions.weights), emissions.shape
    alpha, scales = np.empty(tracked.shape), np.empty(length)
    message, incoming, emitted = np.zeros(n_tags), np.empty(n_tags), np.empty(n_tags)
    sums = np.empty(block.shape[1])
    for t in range(length):
        incoming[:], sums[:], assured = 0.0, 0.0, 0.0
        for row, source in enumerate(sources):
            assured = max(assured, message[source] * ranges[row, 0])
        for row, source in enumerate(sources):
            weight = message[source]
            if weight * ranges[row, 1] > NEGLIGIBLE * assured:
                for column in range(len(sums)):
                    sums[column] += weight * block[row, column]
        for column, tag in enumerate(targets):
            incoming[tag] = sums[column]
        for index in range(len(pairs)):
            incoming[pairs[index, 1]] += message[pairs[index, 0]] * factors[index]
        incoming[0] += t == 0
        top = -np.inf
        for tag in range(n_tags):
            incoming[tag] *= allowed[t, tag]
            emitted[tag] = emissions[t, tag]
            top = max(top, emitted[tag] if incoming[tag] > 0.0 else -np.inf)
        for k in range(tracked.shape[1]):
            alpha[t, k] = np.log(incoming[tracked[t, k]])
        total = 0.0
        for tag in range(n_tags):
            weight = max(incoming[tag] * _exp(min(emitted[tag] - top, 0.0)), FLOOR)
            message[tag] = weight if incoming[tag] > 0.0 else 0.0
            total += message[tag]
        message *= 1.0 / total
        scales[t] = top + np.log(total)
    return alpha, scales


@compiled
def _exp(x: float) -> float:
    """An exponential for x ≤ 0 that, unlike `np.exp`, vectorises.

    It is within one part in 10⁹ down to -200.
    """
    x = max(x, -700.0) / 4096
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(12):
        y *= y
    return y

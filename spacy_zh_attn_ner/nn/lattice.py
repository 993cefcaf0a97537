"""The two compiled recursions of the CRF. Both normalise at every step.

They visit only legal transitions. A sequence's first position must allow only tag 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

# A reachable tag never underflows to zero, since the mask may leave no other way on.
FLOOR = 1e-250


class SparseTransitions(NamedTuple):
    """The legal transitions, in compressed sparse columns.

    Those into tag `j` come from `sources[bounds[j]:bounds[j + 1]]`, with the matching `weights`.
    """

    bounds: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    weights: Floats


@compiled
def to_sparse(transitions: NDArray[np.float32]) -> SparseTransitions:
    """Keeps only the legal transitions.

    transitions: (from, to), with -inf for an illegal transition
    """
    bounds = np.zeros(len(transitions) + 1, np.uint32)
    sources, weights, count = np.empty(transitions.size, np.uint32), np.empty(transitions.size), 0
    for tag in range(len(transitions)):
        for source, weight in enumerate(transitions[:, tag]):
            if weight > -np.inf:
                sources[count], weights[count] = source, weight
                count += 1
        bounds[tag + 1] = count
    return SparseTransitions(bounds, sources[:count], weights[:count])


@compiled
def viterbi(emissions: NDArray[np.float32], allowed: Mask, transitions: SparseTransitions) -> Ints:
    """The tags of the best path.

    emissions, allowed: (position, tag)
    Returns: (position,)
    """
    bounds, sources, weights = transitions
    length, n_tags = emissions.shape
    backpointers = np.empty((length, n_tags), np.uint16)
    scores, best = np.full(n_tags, -np.inf), np.empty(n_tags)
    scores[0] = 0.0
    for t in range(length):
        top = -np.inf
        for tag in range(n_tags):
            score, source = -np.inf, 0
            if allowed[t, tag]:
                for index in range(bounds[tag], bounds[tag + 1]):
                    candidate = scores[sources[index]] + weights[index]
                    if candidate > score:
                        score, source = candidate, sources[index]
            backpointers[t, tag] = source
            best[tag] = score + emissions[t, tag]
            top = max(top, best[tag])
        for tag in range(n_tags):
            scores[tag] = best[tag] - top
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
    bounds, sources, factors = transitions.bounds, transitions.sources, np.exp(transitions.weights)
    length, n_tags = emissions.shape
    alpha, scales = np.empty(tracked.shape), np.empty(length)
    message, incoming, emitted = np.zeros(n_tags), np.empty(n_tags), np.empty(n_tags)
    for t in range(length):
        top = -np.inf
        for tag in range(n_tags):
            total = 1.0 if t == 0 and tag == 0 else 0.0
            if allowed[t, tag]:
                for index in range(bounds[tag], bounds[tag + 1]):
                    total += message[sources[index]] * factors[index]
            incoming[tag], emitted[tag] = total, emissions[t, tag]
            if total > 0.0:
                top = max(top, emitted[tag])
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

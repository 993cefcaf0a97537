"""A linear-chain CRF over one chain of positions.

A batch is a single chain. Its texts are parted by positions that allow only tag 0, which makes
them independent, and the chain starts and ends on such a position. So there is no padding, and
the moves from and to tag 0 serve as the start and end scores.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.lattice import Moves, sweep, viterbi

Ints = NDArray[np.int64]


class Transitions(nn.Module):
    """A learned score for each legal move, and -inf for the rest. legal: (from, to)"""

    illegal: Tensor

    def __init__(self, legal: Tensor) -> None:
        super().__init__()
        self.scores = nn.Parameter(torch.zeros(legal.shape))
        self.register_buffer("illegal", ~legal, persistent=False)

    def forward(self) -> Tensor:
        return self.scores.masked_fill(self.illegal, -torch.inf)


class Expectations(NamedTuple):
    """The log partition function, and its gradients by the emissions and the transitions."""

    log_partition: float
    tags: Tensor  # (position, tag): the probability of each tag
    moves: Tensor  # (from, to): how often each move is expected


class Chain:
    """The distribution over all legal paths that keep to the allowed tags.

    emissions, allowed: (position, tag)
    transitions: (from, to)
    """

    def __init__(self, emissions: Tensor, transitions: Tensor, allowed: NDArray[np.bool_]) -> None:
        if allowed.shape != emissions.shape:
            raise ValueError(f"Expected a mask of {tuple(emissions.shape)}, got {allowed.shape}")
        self.emissions = emissions.float().numpy(force=True)
        self.transitions = transitions.float().numpy(force=True)
        self.allowed = allowed
        self.moves = Moves.from_matrix(self.transitions)

    def best_path(self) -> Ints:
        return viterbi(self.emissions, self.allowed, self.moves)

    def span_marginals(self, path: Ints, firsts: Ints, lasts: Ints) -> NDArray[np.float64]:
        """The probability that positions `first` to `last`, inclusive, are tagged as on `path`."""
        before, after = (sums[:, 0] for sums in self._sweeps(path[:, None]))
        emitted = self.emissions[np.arange(len(path)), path].astype(np.float64)
        moved = np.append(0.0, self.transitions[path[:-1], path[1:]])
        travelled = np.cumsum(moved + emitted)
        within = emitted[firsts] + travelled[lasts] - travelled[firsts]
        log_partition = before[-1] + emitted[-1] + after[-1]
        return np.exp(np.minimum(before[firsts] + within + after[lasts] - log_partition, 0.0))

    def expectations(self) -> Expectations:
        every_tag = np.broadcast_to(np.arange(len(self.transitions)), self.emissions.shape)
        before, after = (torch.from_numpy(sums.copy()) for sums in self._sweeps(every_tag))
        emissions = torch.from_numpy(self.emissions).double()
        reached = before + emissions
        log_partition = reached[-1, 0] + after[-1, 0]
        scale = reached[:-1].amax(dim=1, keepdim=True)
        leaving = (reached[:-1] - scale).exp()
        arriving = ((emissions + after)[1:] + scale - log_partition).exp()
        arriving[before[1:] == -torch.inf] = 0.0
        moves = (leaving.T @ arriving) * torch.from_numpy(self.transitions).double().exp()
        return Expectations(float(log_partition), (reached + after - log_partition).exp(), moves)

    def _sweeps(self, watched: Ints) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Log sums over the paths before, and the paths after, each watched tag."""
        watched = np.ascontiguousarray(watched)
        backward = Moves.from_matrix(self.transitions.T)
        before = sweep(self.emissions, self.allowed, self.moves, watched)
        after = sweep(self.emissions[::-1], self.allowed[::-1], backward, watched[::-1])
        return before, after[::-1]


def negative_log_likelihood(everything: Chain, gold: Chain) -> tuple[float, tuple[Tensor, Tensor]]:
    """The loss of the paths in `gold`, and its gradients by the emissions and the transitions."""
    expected, observed = everything.expectations(), gold.expectations()
    gradients = expected.tags - observed.tags, expected.moves - observed.moves
    return expected.log_partition - observed.log_partition, gradients

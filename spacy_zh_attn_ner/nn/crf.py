"""A linear-chain CRF over one sequence of positions.

A batch is a single sequence. Its texts are separated by positions that allow only tag 0, which
makes them independent, and the sequence starts and ends on such a position. So there is no padding,
and the transitions from and to tag 0 serve as the start and end scores.
"""

from copy import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn import scan
from spacy_zh_attn_ner.nn.lattice import CHECKPOINT, forward_pass, to_lattice, viterbi
from spacy_zh_attn_ner.util.arrays import Floats, Ints, Mask, Singles


class Transitions(nn.Module):
    """A learned score for each legal transition, and -inf for the rest.

    legal: (from, to)
    """

    illegal: Tensor

    def __init__(self, legal: Tensor) -> None:
        super().__init__()
        self.scores = nn.Parameter(torch.zeros(legal.shape))
        self.register_buffer("illegal", ~legal, persistent=False)

    def forward(self) -> Tensor:
        return self.scores.masked_fill(self.illegal, -torch.inf)


class NoTransitions(nn.Module):
    """Fixed transition scores, for a model without a CRF.

    Training takes each position's tag alone. Decoding still keeps to the legal transitions.
    """

    barred: Tensor

    def __init__(self, legal: Tensor) -> None:
        super().__init__()
        self.register_buffer("barred", legal.float().log(), persistent=False)

    def forward(self) -> Tensor:
        return torch.zeros_like(self.barred) if self.training else self.barred


class Expectations(NamedTuple):
    """The log partition function, and its gradients by the emissions and the transitions."""

    log_partition: float
    tags: Tensor  # (position, tag): the probability of each tag
    transitions: Tensor  # (from, to): the expected count of each transition


class ChainCRF:
    """The distribution over all legal paths that keep to the allowed tags.

    emissions, allowed: (position, tag)
    transitions: (from, to)
    """

    def __init__(self, emissions: Tensor, transitions: Tensor, allowed: Mask) -> None:
        self.emissions = np.ascontiguousarray(_to_singles(emissions))
        if allowed.shape != self.emissions.shape:
            raise ValueError(f"Expected a mask of {self.emissions.shape}, got {allowed.shape}")
        self.transitions = _to_singles(transitions)
        self.allowed = allowed
        self.lattice = to_lattice(self.transitions)

    def best_path(self) -> Ints:
        return viterbi(self.emissions, self.allowed, self.lattice.scores, self.lattice.incoming)

    def at(self, kept: Mask) -> ChainCRF:
        """The CRF of some of the texts. `kept` has their positions, with a break around each."""
        part = copy(self)
        part.emissions, part.allowed = self.emissions[kept], self.allowed[kept]
        return part

    def span_marginals(self, path: Ints, firsts: Ints, lasts: Ints) -> Floats:
        """The probability that positions `first` to `last`, inclusive, are tagged as on `path`."""
        alpha, scales, beta = self._forward_backward(path.reshape(-1, 1))
        emitted = self.emissions[np.arange(len(path)), path] - scales
        path_scores = np.cumsum(emitted + np.append(0.0, self.transitions[path[:-1], path[1:]]))
        within = emitted[firsts] + path_scores[lasts] - path_scores[firsts]
        return np.exp(np.minimum(alpha[firsts, 0] + within + beta[lasts, 0], 0.0))

    def log_terms(self) -> tuple[Floats, Floats, Floats]:
        """The log forward, emission and backward terms, whose sum is a tag's log marginal.

        Returns: alpha, emitted and beta, each (position, tag)
        """
        alpha, scales, beta = self._forward_backward(self._every_tag())
        return alpha, self.emissions - scales[:, None], beta

    def expectations(self) -> Expectations:
        alpha, scales, beta = map(torch.from_numpy, self._forward_backward(self._every_tag()))
        emitted = torch.from_numpy(self.emissions) - scales[:, None]
        leaving = (alpha + emitted).exp()
        arriving = (emitted + beta).exp().masked_fill(alpha == -torch.inf, 0.0)
        counts = (leaving[:-1].T @ arriving[1:]) * torch.from_numpy(self.transitions).double().exp()
        return Expectations(float(scales.sum()), (alpha + emitted + beta).exp(), counts)

    def _every_tag(self) -> Ints:
        return np.tile(np.arange(len(self.transitions)), (len(self.emissions), 1))

    def _forward_backward(self, tracked: Ints) -> tuple[Floats, Floats, Floats]:
        """Runs forward-backward, so that log P(tag) = alpha + (emission - scale) + beta.

        No term grows along the sequence, so its far end is as exact as its start.

        tracked: (position, k), the tags for which to return alpha and beta
        Returns: alpha (position, k), scales (position,) and beta (position, k)
        """
        emissions, allowed, lattice = self.emissions, self.allowed, self.lattice
        alpha, scales, ahead = forward_pass(emissions, allowed, lattice.forward, tracked, False)
        beta, back_scales, behind = forward_pass(
            emissions, allowed, lattice.backward, tracked, True
        )
        shifts = (scales - back_scales).cumsum()
        if len(ahead) > 1:
            # The passes leave out different tags, and would drift apart. Marginals must sum to 1.
            drifts = np.log(np.vecdot(ahead, behind)) + shifts[::CHECKPOINT]
            shifts -= drifts.repeat(CHECKPOINT)[: len(shifts)]
        return alpha, scales, beta + shifts[:, None]


def _to_singles(tensor: Tensor) -> Singles:
    # Each call into torch shows in the time of a short text.
    is_plain = tensor.dtype is torch.float32 and tensor.is_cpu and not tensor.requires_grad
    return tensor.numpy() if is_plain else tensor.float().numpy(force=True)


def negative_log_likelihood(
    emissions: Tensor, transitions: Tensor, allowed: Mask, gold: Mask
) -> tuple[float | Tensor, tuple[Tensor, Tensor]]:
    """The loss of the `gold` paths, and its gradients by the emissions and the transitions.

    emissions, allowed, gold: (position, tag)
    transitions: (from, to)
    """
    if scan.suits(emissions):
        return scan.negative_log_likelihood(emissions, transitions, allowed, gold)
    expected, observed = (
        ChainCRF(emissions, transitions, mask).expectations() for mask in (allowed, gold)
    )
    gradients = expected.tags - observed.tags, expected.transitions - observed.transitions
    return expected.log_partition - observed.log_partition, gradients


def kl_divergence(student: ChainCRF, teacher: ChainCRF) -> tuple[float, tuple[Tensor, Tensor]]:
    """The divergence of the student's paths from the teacher's, and its gradients by the student.

    The teacher may allow no path that the student does not.
    """
    expected, target = student.expectations(), teacher.expectations()
    loss = expected.log_partition - target.log_partition
    loss += np.sum(target.tags.numpy() * (teacher.emissions - student.emissions))
    legal = np.isfinite(teacher.transitions)
    gaps = teacher.transitions[legal] - student.transitions[legal]
    loss += target.transitions.numpy()[legal] @ gaps
    return float(loss), (expected.tags - target.tags, expected.transitions - target.transitions)

"""The CRF's loss for an accelerator: log-depth matrix products, with no trip to the host.

It costs tags³ a position, so a CPU takes the sparse recursion in `lattice` instead.
"""

import torch
from torch import Tensor

from spacy_zh_attn_ner.util.arrays import Mask

# Positions × tags². It keeps about 50 bytes for each.
MAX_CELLS = 2**25


def suits(emissions: Tensor) -> bool:
    """Whether the scan should compute the loss for these emissions.

    Apple's GPUs have no double precision, and a huge doc is better off on the host.
    """
    positions, n_tags = emissions.shape
    return emissions.device.type not in ("cpu", "mps") and positions * n_tags**2 <= MAX_CELLS


def negative_log_likelihood(
    emissions: Tensor, transitions: Tensor, allowed: Mask, gold: Mask
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """The loss and its gradients, as `crf.negative_log_likelihood` gives them."""
    inputs = [scores.detach().double().requires_grad_() for scores in (emissions, transitions)]
    all_paths, gold_paths = (
        _log_partition(inputs[0], inputs[1], torch.as_tensor(mask, device=emissions.device))
        for mask in (allowed, gold)
    )
    loss = all_paths - gold_paths
    by_emissions, by_transitions = torch.autograd.grad(loss, inputs)
    return loss.detach(), (by_emissions, by_transitions)


def _log_partition(emissions: Tensor, transitions: Tensor, allowed: Tensor) -> Tensor:
    """The log of the summed weight of all allowed paths.

    emissions, allowed: (position, tag)
    transitions: (from, to)
    """
    scores = emissions.masked_fill(~allowed, -torch.inf)
    tops = scores.detach().amax(dim=1, keepdim=True)
    weights = (scores - tops).exp()
    # (step, from, to): the weight of all paths through a segment. The segments merge in pairs.
    steps = allowed[:-1, :, None] * transitions.exp() * weights[1:, None, :]
    log_scale = tops.sum()
    while len(steps) > 1:
        steps = torch.cat([steps[:-1:2] @ steps[1::2], steps[len(steps) // 2 * 2 :]])
        scales = steps.detach().amax(dim=(1, 2), keepdim=True)
        steps, log_scale = steps / scales, log_scale + scales.log().sum()
    return log_scale + (weights[0, 0] * steps[0, 0, 0]).log()

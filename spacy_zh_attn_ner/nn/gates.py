"""Gates: a learned, elementwise choice between two signals."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.layers import Layer


def mix(gate: Tensor, opened: Tensor, closed: Tensor) -> Tensor:
    """Interpolates two signals: g·opened + (1 − g)·closed, with g = σ(gate).

    gate, opened, closed: (batch, length, width)
    """
    # Under mixed precision the three differ in type, which `lerp` refuses.
    return torch.lerp(closed.float(), opened.float(), gate.float().sigmoid())


class Highway(Layer):
    """A highway layer, which mixes its input with a transform of it.

    z = t·ReLU(W f + b) + (1 − t)·f, with t = σ(W' f + b')
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.transform = nn.Linear(width, width)
        self.gate = nn.Linear(width, width)

    def forward(self, f: Tensor, mask: Tensor) -> Tensor:
        return mix(self.gate(f), self.transform(f).relu(), f)

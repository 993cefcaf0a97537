"""Positions and distances as sinusoids."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.layers import Layer


class Sinusoids(nn.Module):
    """The sinusoidal encoding of a distance δ.

    R(δ) = [sin(c δ); cos(c δ)], with c falling geometrically from 1 to 1/10,000
    """

    frequencies: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        if width < 4 or width % 2:
            raise ValueError(f"Sinusoids need an even width of 4 or more: got {width}")
        self.register_buffer("frequencies", torch.logspace(0, -4, width // 2), persistent=False)

    def forward(self, distances: Tensor) -> Tensor:
        """Encodes each distance.

        distances: (distance,)
        Returns: (distance, width)
        """
        angles = distances[:, None] * self.frequencies
        return torch.cat([self.direction(angles), angles.cos()], dim=-1)

    def direction(self, angles: Tensor) -> Tensor:
        """The odd half, which tells left from right."""
        return angles.sin()


class FadingSinusoids(Sinusoids):
    """C-ADA's encoding, whose sine fades with distance, so direction counts only nearby."""

    def direction(self, angles: Tensor) -> Tensor:
        return (1 - angles.tanh().abs()) * angles.sin()


class AddPositions(Layer):
    """Adds the sinusoids of each character's position in its window."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.sinusoids = Sinusoids(width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.sinusoids(torch.arange(x.shape[1], device=x.device))

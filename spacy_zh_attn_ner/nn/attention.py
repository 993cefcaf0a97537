"""Self-attention, and the two ways in which a gate lets it in."""

import torch
from torch import Tensor, nn


class SelfAttention(nn.Module):
    """Multi-head scaled dot-product attention, with no projection after the heads."""

    def __init__(self, width: int, attention_width: int, heads: int) -> None:
        super().__init__()
        if heads < 1 or attention_width % heads:
            raise ValueError(
                f"heads must divide the attention width {attention_width}: got {heads}"
            )
        self.heads = heads
        self.project = nn.Linear(width, 3 * attention_width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x: (batch, length, width), mask: (batch, length)"""
        by_head = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = by_head
        y = nn.functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
        return y.transpose(1, 2).flatten(2)


class GatedAttention(nn.Module):
    """z = g·h + (1 − g)·attention(h), with g = σ(Wh + b)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.width = width
        self.attend = SelfAttention(width, width, heads)
        self.gate = nn.Linear(width, width)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        """h: (batch, length, width), mask: (batch, length)"""
        return torch.lerp(self.attend(h, mask), h, self.gate(h).sigmoid())


class NarrowGatedAttention(nn.Module):
    """z = [h; g·attention(h)], where the attention and its gate are far narrower than h."""

    def __init__(self, width: int, attention_width: int, heads: int) -> None:
        super().__init__()
        self.width = width + attention_width
        self.attend = SelfAttention(width, attention_width, heads)
        self.gate = nn.Linear(width, attention_width)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        """h: (batch, length, width), mask: (batch, length)"""
        return torch.cat([h, self.gate(h).sigmoid() * self.attend(h, mask)], dim=-1)

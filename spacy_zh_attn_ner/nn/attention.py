"""Self-attention, and the ways in which it joins its input."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.gates import mix
from spacy_zh_attn_ner.nn.layers import Dropout, Layer


class SelfAttention(Layer):
    """Multi-head scaled dot-product attention, with no projection after the heads."""

    def __init__(self, input_width: int, width: int, heads: int) -> None:
        super().__init__(width)
        if heads < 1 or width % heads:
            raise ValueError(f"heads must divide the attention width {width}: got {heads}")
        self.heads = heads
        self.project = nn.Linear(input_width, 3 * width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        by_head = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = by_head
        y = nn.functional.scaled_dot_product_attention(query, key, value, mask[:, None, None, :])
        return y.transpose(1, 2).flatten(2)


class GatedAttention(Layer):
    """Mixes the input with its self-attention, through a gate.

    z = g·h + (1 − g)·attention(h), with g = σ(Wh + b)
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width)
        self.attend = SelfAttention(width, width, heads)
        self.gate = nn.Linear(width, width)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        return mix(self.gate(h), h, self.attend(h, mask))


class NarrowGatedAttention(Layer):
    """Appends a gated self-attention to the input.

    z = [h; g·attention(h)], where the attention and its gate are far narrower than h
    """

    def __init__(self, input_width: int, attention_width: int, heads: int) -> None:
        super().__init__(input_width + attention_width)
        self.attend = SelfAttention(input_width, attention_width, heads)
        self.gate = nn.Linear(input_width, attention_width)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([h, self.gate(h).sigmoid() * self.attend(h, mask)], dim=-1)


class TransformerBlock(Layer):
    """Any attention, then a feed-forward layer; each is added to its input and normalised."""

    def __init__(self, attend: Layer, dropout: float) -> None:
        super().__init__(attend.width)
        self.attend = attend
        self.dropout = Dropout(dropout)
        self.widen = nn.Linear(self.width, 2 * self.width)
        self.narrow = nn.Linear(2 * self.width, self.width)
        self.attended_norm = nn.LayerNorm(self.width)
        self.output_norm = nn.LayerNorm(self.width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.attended_norm(x + self.dropout(self.attend(x, mask)))
        return self.output_norm(x + self.dropout(self.narrow(self.widen(x).relu())))

"""Attention that sums up a whole window."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.layers import Layer


class AttentionPooling(Layer):
    """Combines each position with an attention-weighted summary of its window.

    ReLU(W [h; h*; h·h*] + b), with h* = tanh(Σ α h) and α = softmax(wᵀ tanh h)
    """

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(width)
        self.score = nn.Linear(input_width, 1, bias=False)
        self.join = nn.Linear(3 * input_width, width)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        weights = self.score(h.tanh()).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        summary = (weights * h).sum(dim=1, keepdim=True).tanh()
        return self.join(torch.cat([h, summary.expand_as(h), h * summary], dim=-1)).relu()

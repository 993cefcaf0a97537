"""Attention that knows how far away, and on which side, each character is."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.layers import Layer
from spacy_zh_attn_ner.nn.positions import Sinusoids


class RelativeAttention(Layer):
    """Multi-head self-attention with relative position encodings.

    softmax(A / temperature)·V, with A(t, j) = (Q_t + u)·K_j + (Q_t + v)·R(t − j)

    A head's keys are its slice of the input, unprojected. `rule` gives R.
    """

    def __init__(
        self, heads: int, head_width: int, rule: type[Sinusoids], temperature: float
    ) -> None:
        super().__init__(heads * head_width)
        self.heads, self.temperature = heads, temperature
        self.rule = rule(head_width)
        self.project = nn.Linear(self.width, 2 * self.width, bias=False)
        self.u = nn.Parameter(torch.zeros(heads, 1, head_width))
        self.v = nn.Parameter(torch.zeros(heads, 1, head_width))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, value = self.project(x).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        key = x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
        scores = (query + self.u) @ key.mT + self._score_distances(query + self.v)
        scores = scores.masked_fill(~mask[:, None, None, :], -torch.inf)
        return ((scores / self.temperature).softmax(-1) @ value).transpose(1, 2).flatten(2)

    def _score_distances(self, query: Tensor) -> Tensor:
        """The attention logits of each query for its distance from each key.

        query: (batch, head, length, width)
        Returns: (batch, head, length, length)
        """
        batch, heads, length, _ = query.shape
        steps = torch.arange(length, device=query.device)
        by_distance = query @ self.rule(torch.arange(1 - length, length, device=query.device)).T
        column = steps[:, None] - steps + length - 1
        return by_distance.gather(-1, column.expand(batch, heads, -1, -1))

"""A BiLSTM that padding cannot reach."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Two one-way LSTMs, each with the padding behind it.

    Packed sequences give the same numbers, but miss the CPU's fused LSTM kernel.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.rightward = nn.LSTM(width, hidden, batch_first=True)
        self.leftward = nn.LSTM(width, hidden, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x: (batch, length, width), mask: (batch, length)"""
        batch, length = mask.shape
        steps = torch.arange(length, device=x.device)
        mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
        rows = (mirrored + length * torch.arange(batch, device=x.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).view(batch, length, -1)

        return torch.cat([self.rightward(x)[0], reverse(self.leftward(reverse(x))[0])], dim=-1)

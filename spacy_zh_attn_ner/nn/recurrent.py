"""A BiLSTM whose output does not depend on padding."""

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.layers import Layer


class BiLSTM(Layer):
    """Two one-way LSTMs, each with the padding behind it.

    Packed sequences give the same numbers, but miss the CPU's fused LSTM kernel.
    """

    def __init__(self, input_width: int, hidden: int) -> None:
        super().__init__(2 * hidden)
        self.rightward = nn.LSTM(input_width, hidden, batch_first=True)
        self.leftward = nn.LSTM(input_width, hidden, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch, length = mask.shape
        steps = torch.arange(length, device=x.device)
        mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
        rows = (mirrored + length * torch.arange(batch, device=x.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).view(batch, length, -1)

        return torch.cat([_run(self.rightward, x), reverse(_run(self.leftward, reverse(x)))], -1)


def _run(lstm: nn.LSTM, x: Tensor) -> Tensor:
    # Out of autocast, under which cuDNN may pick float16, whose small gradients vanish.
    with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
        return lstm(x.float())[0]

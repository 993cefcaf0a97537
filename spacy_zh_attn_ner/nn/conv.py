"""Convolutions over the characters, which see zeros beyond the text's ends."""

from torch import Tensor, nn

from spacy_zh_attn_ner.nn.gates import mix
from spacy_zh_attn_ner.nn.layers import Layer


class Conv(Layer):
    """A convolution over each position and the two that lie `dilation` before and after it."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__(width)
        self.conv = nn.Conv1d(width, width, kernel_size=3, dilation=dilation, padding=dilation)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.conv((x * mask[..., None]).mT).mT


class GatedConv(Layer):
    """Mixes the input with its convolution, through a gate.

    o = g·a + (1 − g)·h, with a = conv(h) and g = σ(dilated conv(h))
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.near = Conv(width, dilation=1)
        self.far = Conv(width, dilation=2)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        return mix(self.far(h, mask), self.near(h, mask), h)


class IteratedDilatedConv(Layer):
    """Convolutions with dilations 1, 1 and 2, each with a ReLU, applied `repeats` times over."""

    def __init__(self, width: int, repeats: int) -> None:
        super().__init__(width)
        self.repeats = repeats
        self.convs = nn.ModuleList(Conv(width, dilation) for dilation in (1, 1, 2))
        # The same weights act many times, so they start near the identity (Strubell et al.).
        for module in self.modules():
            if isinstance(module, nn.Conv1d):
                noise = 0.1 * module.weight.data
                nn.init.dirac_(module.weight).data += noise

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for conv in list(self.convs) * self.repeats:
            x = conv(x, mask).relu()
        return x

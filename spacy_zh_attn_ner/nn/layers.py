"""The interface of every layer, and the layers that only route or join others."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

#: The width of each part of the embedding, in order.
Parts = Mapping[str, int]


class Layer(nn.Module):
    """Maps x (batch, length, any width) and a mask (batch, length) to (batch, length, `width`).

    Padding follows the text, and never changes the output for the text.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width


class Sequential(Layer):
    """Layers applied in turn."""

    def __init__(self, *layers: Layer) -> None:
        super().__init__(layers[-1].width)
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, mask)
        return x


class Concatenate(Layer):
    """Layers that read the same input, with their outputs side by side."""

    def __init__(self, *layers: Layer) -> None:
        super().__init__(sum(layer.width for layer in layers))
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([layer(x, mask) for layer in self.layers], dim=-1)


class Ensemble(Layer):
    """The mean of layers that learn apart: each training pass goes through only one of them."""

    def __init__(self, *members: Layer) -> None:
        super().__init__(members[0].width)
        self.members = nn.ModuleList(members)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            return self.members[int(torch.randint(len(self.members), ()))](x, mask)
        return torch.stack([member(x, mask) for member in self.members]).mean(dim=0)


class Residual(Layer):
    """A layer's output, added to its input."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer.width)
        self.layer = layer

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.layer(x, mask)


class Select(Layer):
    """The named parts of the embedding."""

    def __init__(self, parts: Parts, *names: str) -> None:
        if missing := [name for name in names if name not in parts]:
            raise ValueError(f"The encoder reads {missing}, but the embedding has {list(parts)}.")
        super().__init__(sum(parts[name] for name in names))
        self.parts, self.names = dict(parts), names

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        by_name = dict(zip(self.parts, x.split(list(self.parts.values()), dim=-1), strict=True))
        return torch.cat([by_name[name] for name in self.names], dim=-1)


class ShiftLeft(Layer):
    """The input of the next position, and zeros at the last."""

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return nn.functional.pad((x * mask[..., None])[:, 1:], (0, 0, 0, 1))


class Linear(Layer):
    """`nn.Linear` with the interface of a `Layer`."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(width)
        self.linear = nn.Linear(input_width, width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.linear(x)


class Dropout(nn.Module):
    """Dropout without `nn.Dropout`'s Bernoulli sampler, which is several times slower on a CPU."""

    def __init__(self, p: float = 0.0) -> None:
        super().__init__()
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        return x * torch.rand_like(x).ge_(self.p).div_(1 - self.p)

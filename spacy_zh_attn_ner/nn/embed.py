"""Feature ids to vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

# The learned part of a character starts well below its pretrained part, whose variance is 1.
CHAR_SPREAD = 0.4


@dataclass(frozen=True)
class EmbedSpec:
    """The width of each feature (0 leaves it out), and how often training hides each kind."""

    char_width: int
    place_width: int
    pos_width: int
    word_width: int
    char_dropout: float
    word_dropout: float


class Embed(nn.Module):
    """[character; place in its word; part of speech; the word's vector].

    Pretrained vectors stay frozen, in half precision. A learned table is added to the character's
    vector, so characters that training never saw stay comparable with those that it did.

    rows: the size of each learned table
    vectors: "char_vector" and "word_vector", where there are any
    """

    def __init__(
        self, spec: EmbedSpec, rows: Mapping[str, int], vectors: Mapping[str, Tensor]
    ) -> None:
        super().__init__()
        self.spec = spec
        self.n_chars = rows["char"]
        widths = {"char": spec.char_width, "place": spec.place_width, "pos": spec.pos_width}
        self.learned = nn.ParameterDict(
            {name: torch.randn(rows[name], width) for name, width in widths.items() if width}
        )
        self.learned["char"].data *= CHAR_SPREAD
        self.gap = nn.Embedding(rows["gap"], spec.char_width, padding_idx=0)
        nn.init.zeros_(self.gap.weight)  # A kind of gap that training never saw changes nothing.
        self.pretrained = nn.Module()
        for name, table in vectors.items():
            self.pretrained.register_buffer(name, table.half())
        self.features = ["gap", *self.learned, *vectors]
        self.width = sum(widths.values()) + (spec.word_width if "word_vector" in vectors else 0)

    @property
    def vectors(self) -> dict[str, Tensor]:
        return dict(self.pretrained.named_buffers())

    def forward(self, ids: Mapping[str, Tensor]) -> Tensor:
        """ids: each (batch, length). Returns: (batch, length, width)"""
        if self.training:
            ids = self._hide(ids, self.spec.char_dropout, "char", "char_vector")
            ids = self._hide(ids, self.spec.word_dropout, "place", "pos", "word_vector")
        tables = {**self.learned, **self.vectors}
        parts = {name: nn.functional.embedding(ids[name], table) for name, table in tables.items()}
        parts["char"] += self.gap(ids["gap"])
        if "char_vector" in parts:
            parts["char"] += parts.pop("char_vector")
        return torch.cat([parts[name] for name in sorted(parts)], dim=-1)

    @staticmethod
    def _hide(ids: Mapping[str, Tensor], rate: float, *names: str) -> dict[str, Tensor]:
        """Turn some positions into row 0, which teaches the model what to do with unknowns."""
        shown = torch.rand(ids["char"].shape, device=ids["char"].device) >= rate
        return {name: values * shown if name in names else values for name, values in ids.items()}

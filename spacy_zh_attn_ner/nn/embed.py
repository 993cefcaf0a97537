"""Feature ids to vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

# The spread that a learned table starts with. A pretrained vector's is 1, so a part that has
# one starts mostly as that.
SPREADS = {"char": 0.4, "place": 1.0, "pos": 1.0, "word": 0.1, "bigram": 0.1}
# The pretrained table of each part. A pair of characters has a vector if it spells a word.
PRETRAINED = {"char": "char_vector", "word": "word_vector", "bigram": "word_vector"}
# Too many to list: they share `hash_rows` learned rows by their hash.
HASHED = ("word", "bigram")


@dataclass(frozen=True)
class EmbedSpec:
    #: The width of each part that is wanted, by the names of `SPREADS`.
    widths: Mapping[str, int]
    hash_rows: int
    #: How often training hides a character, and how often all that is known of its word.
    char_dropout: float
    word_dropout: float


class Embed(nn.Module):
    """[character; place in its word; part of speech; word; bigram; a transformer's vector].

    A part is the sum of a learned row and a pretrained one, or whichever it has. Pretrained
    vectors stay frozen, so what training never saw stays comparable with what it did.

    rows: the size of each learned table that is not hashed
    vectors: "char_vector" and "word_vector", where there are any
    """

    def __init__(
        self,
        spec: EmbedSpec,
        rows: Mapping[str, int],
        vectors: Mapping[str, Tensor],
        context_width: int,
    ) -> None:
        super().__init__()
        self.spec = spec
        self.n_chars = rows["char"]
        rows = {**rows, **dict.fromkeys(HASHED, spec.hash_rows)}
        self.learned = nn.ParameterDict(
            {
                name: SPREADS[name] * torch.randn(rows[name], width)
                for name, width in spec.widths.items()
                if rows[name]
            }
        )
        self.gap = nn.Embedding(rows["gap"], spec.widths["char"], padding_idx=0)
        nn.init.zeros_(self.gap.weight)  # A kind of gap that training never saw changes nothing.
        self.pretrained = nn.Module()
        for name, table in vectors.items():
            self.pretrained.register_buffer(name, table.half())
        with_vectors = [name for name in spec.widths if PRETRAINED.get(name) in vectors]
        self.parts = {n: w for n, w in spec.widths.items() if n in (*self.learned, *with_vectors)}
        self.features = ["gap", *self.learned, *(f"{name}_vector" for name in with_vectors)]
        if context_width:
            self.parts["context"] = context_width
            self.features.append("offset")

    @property
    def vectors(self) -> dict[str, Tensor]:
        return dict(self.pretrained.named_buffers())

    def forward(self, ids: Mapping[str, Tensor], context: Tensor | None) -> Tensor:
        """ids: each (batch, length), context: (offset, width). Returns: (batch, length, width)"""
        ids = {n: 1 + i % (self.spec.hash_rows - 1) if n in HASHED else i for n, i in ids.items()}
        if self.training:
            ids = self._hide(ids, self.spec.char_dropout, "char")
            ids = self._hide(ids, self.spec.word_dropout, "place", "pos", "word", "bigram")
        parts = {name: self._look_up(name, ids) for name in self.parts if name != "context"}
        parts["char"] = parts["char"] + self.gap(ids["gap"])
        if context is not None:
            parts["context"] = nn.functional.embedding(ids["offset"], context)
        return torch.cat(list(parts.values()), dim=-1)

    def _look_up(self, name: str, ids: Mapping[str, Tensor]) -> Tensor:
        terms = []
        if name in ids:
            terms.append(nn.functional.embedding(ids[name], self.learned[name]))
        if (rows := ids.get(f"{name}_vector")) is not None:
            table = self.pretrained.get_buffer(PRETRAINED[name])
            terms.append(nn.functional.embedding(rows, table)[..., : self.parts[name]])
        return sum(terms[1:], terms[0])

    @staticmethod
    def _hide(ids: Mapping[str, Tensor], rate: float, *parts: str) -> dict[str, Tensor]:
        """Turn some positions into row 0, which teaches the model what to do with unknowns."""
        shown = torch.rand(ids["char"].shape, device=ids["char"].device) >= rate
        return {n: i * shown if n.removesuffix("_vector") in parts else i for n, i in ids.items()}

"""Turns feature ids into vectors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.util.arrays import Ints

# The standard deviation that a learned table starts with. A pretrained vector's is 1, so a part
# that has one starts mostly as that.
INIT_STDS = {"char": 0.4, "place": 1.0, "pos": 1.0, "word": 0.1, "bigram": 0.1}
# The longest known word that starts at a character, that ends there, and that runs through it.
LEXICON = ("starting", "ending", "covering")
# The pretrained table of each part. A pair of characters has a vector if it spells a word.
PRETRAINED = {"char": "char_vector", **dict.fromkeys(["word", "bigram", *LEXICON], "word_vector")}
# Too many to list: they share `hash_rows` learned rows by their hash.
HASHED = ("word", "bigram")
# The share of sentences that training reads without the gazetteer, or it would miss unlisted names.
GAZETTEER_DROPOUT = 0.5


@dataclass(frozen=True)
class EmbedConfig:
    """The settings of an `Embed`."""

    #: The width of each part that is wanted, by the names of `INIT_STDS` and `LEXICON`.
    widths: Mapping[str, int]
    hash_rows: int
    #: How often training hides a character, and how often all that is known of its word.
    char_dropout: float
    word_dropout: float


class Lookup(NamedTuple):
    """The table that a feature indexes. A part of the embedding is the sum of its lookups."""

    feature: str
    part: str
    table: Tensor


class Embed(nn.Module):
    """Joins the parts: character, place in the word, part of speech, word, bigram, and so on.

    A part is the sum of a learned row and a pretrained one, or whichever it has. Pretrained
    vectors stay frozen, so what training never saw stays comparable with what it did.

    rows: the size of each learned table that is not hashed
    vectors: "char_vector" and "word_vector", where there are any
    saves_vectors: false for an embedding that borrows another's
    """

    def __init__(
        self,
        config: EmbedConfig,
        rows: Mapping[str, int],
        vectors: Mapping[str, Tensor],
        context_width: int,
        saves_vectors: bool = True,
    ) -> None:
        super().__init__()
        self.config = config
        self.n_chars = rows["char"]
        rows = {**rows, **dict.fromkeys(HASHED, config.hash_rows)}
        self.learned = nn.ParameterDict(
            {
                name: INIT_STDS[name] * torch.randn(rows[name], width)
                for name, width in config.widths.items()
                if rows.get(name)
            }
        )
        self.gap = nn.Embedding(rows["gap"], config.widths["char"], padding_idx=0)
        nn.init.zeros_(self.gap.weight)  # A gap id that training never saw changes nothing.
        self.pretrained = nn.Module()
        for name, table in vectors.items():
            self.pretrained.register_buffer(name, table.half(), saves_vectors)
        with_vectors = [name for name in config.widths if PRETRAINED.get(name) in vectors]
        self.parts = {n: w for n, w in config.widths.items() if n in (*self.learned, *with_vectors)}
        self.features = ["gap", *self.learned, *(f"{name}_vector" for name in with_vectors)]
        if rows["gazetteer"]:
            self.gazetteer = nn.Parameter(torch.randn(rows["gazetteer"], config.widths["char"]) / 2)
            self.features.append("gazetteer")
        if context_width:
            self.parts["context"] = context_width
            self.features.append("offset")

    @property
    def vectors(self) -> dict[str, Tensor]:
        return dict(self.pretrained.named_buffers())

    def forward(self, ids: Mapping[str, Tensor], context: Tensor | None) -> Tensor:
        """The vector of each position.

        ids: each (batch, length)
        context: (offset, width)
        Returns: (batch, length, width)
        """
        rows = self._drop_out(self.rows_of(ids))
        parts: dict[str, Tensor] = {}
        for feature, name, table in self.lookups():
            lookup = nn.functional.embedding(
                rows[feature], table, padding_idx=0 if feature == "gap" else None
            )
            parts[name] = parts[name] + lookup if name in parts else lookup
        if context is not None:
            parts["context"] = nn.functional.embedding(ids["offset"], context)
        return torch.cat([parts[name] for name in self.parts], dim=-1)

    def lookups(self) -> Iterator[Lookup]:
        for name, width in self.parts.items():
            if name in self.learned:
                yield Lookup(name, name, self.learned[name])
            if (feature := f"{name}_vector") in self.features:
                yield Lookup(feature, name, getattr(self.pretrained, PRETRAINED[name])[:, :width])
        yield Lookup("gap", "char", self.gap.weight)
        if "gazetteer" in self.features:
            yield Lookup("gazetteer", "char", self.gazetteer)

    def rows_of[Array: (Tensor, Ints)](self, ids: Mapping[str, Array]) -> dict[str, Array]:
        """Each feature's rows in its table. They are its ids, unless those are hashes."""
        return {
            n: 1 + i % (self.config.hash_rows - 1) if n in HASHED else i for n, i in ids.items()
        }

    def _drop_out(self, rows: dict[str, Tensor]) -> dict[str, Tensor]:
        if not self.training:
            return rows
        rows = self._hide(rows, self.config.char_dropout, "char")
        rows = self._hide(rows, self.config.word_dropout, "place", "pos", "word", "bigram")
        if not self.parts.keys().isdisjoint(LEXICON):
            rows = self._hide(rows, self.config.word_dropout, *LEXICON)
        if (marks := rows.get("gazetteer")) is not None:
            is_shown = torch.rand(len(marks), 1, device=marks.device) >= GAZETTEER_DROPOUT
            rows["gazetteer"] = marks * is_shown
        return rows

    @staticmethod
    def _hide(ids: Mapping[str, Tensor], rate: float, *parts: str) -> dict[str, Tensor]:
        """Turn some positions into row 0, which teaches the model what to do with unknowns."""
        shown = torch.rand(ids["char"].shape, device=ids["char"].device) >= rate
        return {n: i * shown if n.removesuffix("_vector") in parts else i for n, i in ids.items()}

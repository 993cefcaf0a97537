"""Embed, encode, emit: the whole network up to the CRF."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.layers import Dropout, Layer, Sequential
from spacy_zh_attn_ner.nn.precomputed import PrecomputedBiLSTM
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.nn.span_head import SpanHead

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0

#: Maps a bucket's positions and mask to the encoder's output, and to what the head reads of the
#: embedding (cell, width).
Reader = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]


class Network(nn.Module):
    def __init__(
        self, embed: Embed, encoder: Layer, transitions: nn.Module, head: SpanHead | None
    ) -> None:
        super().__init__()
        self.n_tags = len(transitions())
        self.embed = embed
        self.encoder = encoder
        self.dropout = Dropout()
        self.emit = nn.Linear(encoder.width, self.n_tags)
        self.transitions = transitions
        self.head = head
        nn.init.constant_(self.emit.bias[1:], ENTITY_BIAS)
        #: Whoever changes the weights sets this to None.
        self.precomputed: PrecomputedBiLSTM | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"folded": None}

    @property
    def sizes(self) -> tuple[int, int]:
        """How many tags it has, and how many classes its head has."""
        return self.n_tags, self.head.classify.out_features if self.head else 0

    def forward(
        self,
        ids: Mapping[str, Tensor],
        buckets: Iterable[tuple[Tensor, Tensor, Tensor]],
        context: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Read each bucket of windows, and stitch the emissions back into one chain.

        ids: each (position,)
        buckets: positions and mask, each (batch, length), and the flat indices of the owned cells
        context: (offset, width), from a transformer
        Returns: emissions (position, tag), transitions (from, to), and the head's states
            (position, width)
        """
        head, read = self.head, self._precomputed_reader(ids, context) or self._reader(ids, context)
        emissions = self.emit.weight.new_zeros(len(ids["char"]), self.n_tags)
        states = emissions.new_zeros(len(emissions), head.width if head else 0)
        for positions, mask, outputs in buckets:
            h, embedded = read(positions, mask)
            h, rows = self.dropout(h).flatten(0, 1), positions.flatten()[outputs]
            emissions.index_copy_(0, rows, self.emit(h).float().index_select(0, outputs))
            if head and embedded is not None:
                states.index_copy_(
                    0, rows, head.to_states(h, embedded).float().index_select(0, outputs)
                )
        return emissions, self.transitions(), states

    def _reader(self, ids: Mapping[str, Tensor], context: Tensor | None) -> Reader:
        def read(positions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
            x = self.embed({name: values[positions] for name, values in ids.items()}, context)
            x = self.dropout(x)
            embedded = self.head.project_embedding(x.flatten(0, 1)) if self.head else None
            return self.encoder(x, mask), embedded

        return read

    def _precomputed_reader(
        self, ids: Mapping[str, Tensor], context: Tensor | None
    ) -> Reader | None:
        """Gives what `_reader` does, sooner, where it applies."""
        lstm, *rest = (
            self.encoder.layers if isinstance(self.encoder, Sequential) else [self.encoder]
        )
        is_predicting = not (self.training or torch.is_grad_enabled())
        if not (
            isinstance(lstm, BiLSTM) and is_predicting and ids["char"].is_cpu and context is None
        ):
            return None
        lookups, other = (
            list(self.embed.lookups(ids)),
            self.head.project_embedding if self.head else None,
        )
        precomputed = self.precomputed = self.precomputed or PrecomputedBiLSTM(
            self.embed.parts, lookups, lstm, other
        )
        rows = precomputed.rows_of(lookups)

        def read(positions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
            h = precomputed.read(rows, positions.numpy(), mask.numpy())
            for layer in rest:
                h = layer(h, mask)
            return h, precomputed.read_other(rows, positions.numpy()) if other else None

        return read

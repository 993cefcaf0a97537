"""The whole network up to the CRF: embed, encode and emit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.layers import Dropout, Layer, Sequential
from spacy_zh_attn_ner.nn.precomputed import PrecomputedBiLSTM
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.nn.span_head import SpanHead

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0

#: The ids of each feature, each (position,).
type Ids = Mapping[str, Tensor]
#: For each bucket, its positions and mask, each (batch, length), and its flat output cells.
type Buckets = Iterable[tuple[Tensor, Tensor, Tensor]]
#: Maps a bucket's positions and mask to the encoder's output (batch, length, width), and to the
#: head's projection of the embedding (cell, width).
type Reader = Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]]


class Sizes(NamedTuple):
    """What the labels of the data decide of a network."""

    n_tags: int = 1
    #: Those of the sentiment head.
    n_classes: int = 0
    is_nested: bool = False


class Backbone(nn.Module):
    """An embedding and an encoder, with the sentiment head that reads them, if there is one."""

    def __init__(self, embed: Embed, encoder: Layer, head: SpanHead | None) -> None:
        super().__init__()
        self.embed = embed
        self.encoder = encoder
        self.dropout = Dropout()
        self.head = head
        #: Whoever changes the weights sets this to None.
        self.precomputed: PrecomputedBiLSTM | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"precomputed": None}

    def encode(
        self, ids: Ids, buckets: Buckets, context: Tensor | None, emits: Sequence[nn.Linear]
    ) -> tuple[list[Tensor], Tensor]:
        """Reads each bucket of windows, and stitches the outputs back into one sequence.

        context: (offset, width), from a transformer
        Returns: each output of `emits` (position, tag), and the head's states (position, width)
        """
        head, read = self.head, self._precomputed_reader(ids, context) or self._reader(ids, context)
        new_zeros = self.embed.gap.weight.new_zeros
        emissions = [new_zeros(len(ids["char"]), emit.out_features) for emit in emits]
        states = new_zeros(len(ids["char"]), head.width if head else 0)
        for positions, mask, outputs in buckets:
            hidden, embedded = read(positions, mask)
            hidden, rows = self.dropout(hidden).flatten(0, 1), positions.flatten()[outputs]
            for emit, whole in zip(emits, emissions, strict=True):
                whole.index_copy_(0, rows, emit(hidden).float().index_select(0, outputs))
            if head and embedded is not None:
                own = head.to_states(hidden, embedded).float()
                states.index_copy_(0, rows, own.index_select(0, outputs))
        return emissions, states

    def _reader(self, ids: Ids, context: Tensor | None) -> Reader:
        def read(positions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
            x = self.embed({name: values[positions] for name, values in ids.items()}, context)
            x = self.dropout(x)
            embedded = self.head.project_embedding(x.flatten(0, 1)) if self.head else None
            return self.encoder(x, mask), embedded

        return read

    def _precomputed_reader(self, ids: Ids, context: Tensor | None) -> Reader | None:
        """A faster `_reader`, for prediction on a CPU with an encoder that starts with a BiLSTM."""
        encoder = self.encoder
        lstm, *rest = encoder.layers if isinstance(encoder, Sequential) else [encoder]
        is_predicting = not (self.training or torch.is_grad_enabled())
        if not (
            isinstance(lstm, BiLSTM) and is_predicting and ids["char"].is_cpu and context is None
        ):
            return None
        lookups = list(self.embed.lookups(ids))
        linear = self.head.project_embedding if self.head else None
        precomputed = self.precomputed or PrecomputedBiLSTM(self.embed.parts, lookups, lstm, linear)
        self.precomputed, rows = precomputed, precomputed.rows_of(lookups)

        def read(positions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
            hidden = precomputed.read(rows, positions.numpy(), mask.numpy())
            for layer in rest:
                hidden = layer(hidden, mask)
            return hidden, precomputed.read_linear(rows, positions.numpy()) if linear else None

        return read


class InnerLayer(nn.Module):
    """A second CRF, which tags the inside of an entity. Every depth shares it."""

    def __init__(self, width: int, transitions: nn.Module) -> None:
        super().__init__()
        n_tags = len(transitions())
        self.emit = _emitter(width, n_tags)
        self.transitions = transitions
        #: (the surrounding entity's tag, tag), added to the emissions.
        self.parent_bias = nn.Parameter(torch.zeros(n_tags, n_tags))


class Network(Backbone):
    """The tagger. Its sentiment head sits on it, or on `masked`, which never sees a name."""

    def __init__(
        self,
        embed: Embed,
        encoder: Layer,
        transitions: nn.Module,
        head: SpanHead | None,
        masked: Backbone | None,
        is_nested: bool,
    ) -> None:
        super().__init__(embed, encoder, head)
        self.n_tags = len(transitions())
        self.emit = _emitter(encoder.width, self.n_tags)
        self.transitions = transitions
        self.masked = masked
        self.inner = InnerLayer(encoder.width, deepcopy(transitions)) if is_nested else None

    @property
    def sentiment_head(self) -> SpanHead | None:
        return (self.masked or self).head

    @property
    def sizes(self) -> Sizes:
        n_classes = head.classify.out_features if (head := self.sentiment_head) else 0
        return Sizes(self.n_tags, n_classes, self.inner is not None)

    def backbone(self, is_masked: bool) -> Backbone:
        return self.masked if is_masked and self.masked else self

    def forward(
        self, ids: Ids, buckets: Buckets, context: Tensor | None, is_masked: bool
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """The emissions and the transitions of each CRF, outer first, and the head's states.

        Masked text goes through no CRF.

        Returns: each (position, tag), each (from, to), and (position, width)
        """
        crfs: Any = [] if is_masked else [self, self.inner] if self.inner else [self]
        emits = [crf.emit for crf in crfs]
        emissions, states = self.backbone(is_masked).encode(ids, buckets, context, emits)
        return emissions, [crf.transitions() for crf in crfs], states


def _emitter(width: int, n_tags: int) -> nn.Linear:
    emit = nn.Linear(width, n_tags)
    nn.init.constant_(emit.bias[1:], ENTITY_BIAS)
    return emit

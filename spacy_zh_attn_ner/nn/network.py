"""The whole network up to the CRF: embed, encode and emit."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.layers import Dropout, Layer
from spacy_zh_attn_ner.nn.span_head import SpanHead

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0

#: The ids of each feature, each (position,).
type Ids = Mapping[str, Tensor]
#: For each bucket, its positions and mask, each (batch, length), and its flat output cells.
type Buckets = Iterable[tuple[Tensor, Tensor, Tensor]]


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

    def encode(
        self, ids: Ids, buckets: Buckets, context: Tensor | None, emits: Sequence[nn.Linear]
    ) -> tuple[list[Tensor], Tensor]:
        """Reads each bucket of windows, and stitches the outputs back into one sequence.

        context: (offset, width), from a transformer
        Returns: each output of `emits` (position, tag), and the head's states (position, width)
        """
        head, new_zeros = self.head, self.embed.gap.weight.new_zeros
        emissions = [new_zeros(len(ids["char"]), emit.out_features) for emit in emits]
        states = new_zeros(len(ids["char"]), head.width if head else 0)
        for positions, mask, outputs in buckets:
            x = self.embed({name: values[positions] for name, values in ids.items()}, context)
            x, rows = self.dropout(x), positions.flatten()[outputs]
            hidden = self.dropout(self.encoder(x, mask)).flatten(0, 1)
            for emit, whole in zip(emits, emissions, strict=True):
                whole.index_copy_(0, rows, emit(hidden).float().index_select(0, outputs))
            if head:
                own = head.to_states(hidden, x.flatten(0, 1)).float()
                states.index_copy_(0, rows, own.index_select(0, outputs))
        return emissions, states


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

    def crfs(self, is_masked: bool) -> list[Network | InnerLayer]:
        """What has an emitter and transitions, outer first. Masked text goes through no CRF."""
        return [] if is_masked else [self, self.inner] if self.inner else [self]

    def forward(
        self, ids: Ids, buckets: Buckets, context: Tensor | None, is_masked: bool
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """The emissions and the transitions of each CRF, and the head's states.

        Returns: each (position, tag), each (from, to), and (position, width)
        """
        crfs = self.crfs(is_masked)
        emits = [crf.emit for crf in crfs]
        emissions, states = self.backbone(is_masked).encode(ids, buckets, context, emits)
        return emissions, [crf.transitions() for crf in crfs], states


def _emitter(width: int, n_tags: int) -> nn.Linear:
    emit = nn.Linear(width, n_tags)
    nn.init.constant_(emit.bias[1:], ENTITY_BIAS)
    return emit

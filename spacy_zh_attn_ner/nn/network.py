"""Embed, encode, emit: the whole network up to the CRF."""

from collections.abc import Iterable, Mapping

from torch import Tensor, nn

from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.layers import Dropout, Layer
from spacy_zh_attn_ner.nn.span_head import SpanHead

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0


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
        Returns: emissions (position, tag), transitions (from, to), and what the head reads of
            each position (position, width)
        """
        emissions = self.emit.weight.new_zeros(len(ids["char"]), self.n_tags)
        states = emissions.new_zeros(
            len(emissions), self.head.read.out_features if self.head else 0
        )
        for positions, mask, owned in buckets:
            x = self.embed({name: values[positions] for name, values in ids.items()}, context)
            h = self.dropout(self.encoder(self.dropout(x), mask)).flatten(0, 1)
            rows = positions.flatten()[owned]
            emissions[rows] = self.emit(h).float().index_select(0, owned)
            if self.head:
                states[rows] = self.head.read(h).float().index_select(0, owned)
        return emissions, self.transitions(), states

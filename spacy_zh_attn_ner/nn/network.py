"""Embed, encode, emit: the whole network up to the CRF."""

from collections.abc import Iterable, Mapping

from torch import Tensor, nn

from spacy_zh_attn_ner.nn.crf import Transitions
from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.layers import Dropout, Layer

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0


class Network(nn.Module):
    def __init__(self, embed: Embed, encoder: Layer, legal_moves: Tensor) -> None:
        super().__init__()
        self.n_tags = len(legal_moves)
        self.embed = embed
        self.encoder = encoder
        self.dropout = Dropout()
        self.emit = nn.Linear(encoder.width, self.n_tags)
        self.transitions = Transitions(legal_moves)
        nn.init.constant_(self.emit.bias[1:], ENTITY_BIAS)

    def forward(
        self,
        ids: Mapping[str, Tensor],
        buckets: Iterable[tuple[Tensor, Tensor, Tensor]],
        context: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """Read each bucket of windows, and stitch the emissions back into one chain.

        ids: each (position,)
        buckets: positions and mask, each (batch, length), and the flat indices of the owned cells
        context: (offset, width), from a transformer
        Returns: emissions (position, tag) and transitions (from, to)
        """
        emissions = self.emit.weight.new_zeros(len(ids["char"]), self.n_tags)
        for positions, mask, owned in buckets:
            x = self.embed({name: values[positions] for name, values in ids.items()}, context)
            h = self.encoder(self.dropout(x), mask)
            scores = self.emit(self.dropout(h)).float()
            emissions[positions.flatten()[owned]] = scores.flatten(0, 1)[owned]
        return emissions, self.transitions()

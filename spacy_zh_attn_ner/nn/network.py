"""Embed, encode, emit: the whole network up to the CRF."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from spacy_zh_attn_ner.nn.crf import Transitions
from spacy_zh_attn_ner.nn.embed import Embed
from spacy_zh_attn_ner.nn.encoders import Encoder

# Entity tags start out unlikely, so a label added to a trained model disturbs nothing.
ENTITY_BIAS = -4.0


class Dropout(nn.Module):
    """As `nn.Dropout`, whose Bernoulli sampler is several times slower on a CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.p = 0.0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        return x * torch.rand_like(x).ge_(self.p).div_(1 - self.p)


class Network(nn.Module):
    def __init__(self, embed: Embed, encoder: Encoder, legal_moves: Tensor) -> None:
        super().__init__()
        self.n_tags = len(legal_moves)
        self.embed = embed
        self.encoder = encoder
        self.dropout = Dropout()
        self.emit = nn.Linear(encoder.width, self.n_tags)
        self.transitions = Transitions(legal_moves)
        nn.init.constant_(self.emit.bias[1:], ENTITY_BIAS)

    def forward(
        self, ids: Mapping[str, Tensor], buckets: Iterable[tuple[Tensor, Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor]:
        """Read each bucket of windows, and stitch the emissions back into one chain.

        ids: each (position,)
        buckets: positions, mask and the part that each window answers for, each (batch, length)
        Returns: emissions (position, tag) and transitions (from, to)
        """
        length = len(next(iter(ids.values())))
        emissions = self.emit.weight.new_zeros(length, self.n_tags)
        for positions, mask, owned in buckets:
            x = self.embed({name: values[positions] for name, values in ids.items()})
            h = self.encoder(self.dropout(x), mask)
            emissions[positions[owned]] = self.emit(self.dropout(h))[owned]
        return emissions, self.transitions()

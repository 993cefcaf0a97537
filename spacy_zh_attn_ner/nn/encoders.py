"""Each model's encoder, as a composition of shared layers.

Every layer and encoder maps `(batch, length, width)` and a `(batch, length)` mask to
`(batch, length, self.width)`, and its output never depends on the padding.
"""

from torch import Tensor, nn

from spacy_zh_attn_ner.nn.attention import GatedAttention, NarrowGatedAttention
from spacy_zh_attn_ner.nn.recurrent import BiLSTM


class Encoder(nn.Module):
    """Layers applied in turn."""

    def __init__(self, *layers: BiLSTM | GatedAttention | NarrowGatedAttention) -> None:
        super().__init__()
        self.width = layers[-1].width
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, mask)
        return x


def compact(width: int, *, hidden: int, attention_width: int, heads: int) -> Encoder:
    lstm = BiLSTM(width, hidden)
    return Encoder(lstm, NarrowGatedAttention(lstm.width, attention_width, heads))


def self_attn(width: int, *, hidden: int, heads: int) -> Encoder:
    """Li and Kong's LSTM-Self_Att-CRF. With no heads it is their plain BiLSTM-CRF."""
    lstm = BiLSTM(width, hidden)
    return Encoder(lstm, GatedAttention(lstm.width, heads)) if heads else Encoder(lstm)

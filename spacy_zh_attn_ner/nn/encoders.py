"""Each model's encoder, as a composition of shared layers. docs/models.md has the equations."""

from collections.abc import Callable
from functools import partial

from spacy_zh_attn_ner.nn.attention import (
    GatedAttention,
    NarrowGatedAttention,
    SelfAttention,
    TransformerBlock,
)
from spacy_zh_attn_ner.nn.conv import GatedConv, IteratedDilatedConv
from spacy_zh_attn_ner.nn.gates import Highway
from spacy_zh_attn_ner.nn.layers import (
    Concatenate,
    Ensemble,
    Layer,
    Linear,
    Parts,
    Residual,
    Select,
    Sequential,
    ShiftLeft,
)
from spacy_zh_attn_ner.nn.pooling import AttentionPooling
from spacy_zh_attn_ner.nn.positions import AddPositions, Sinusoids
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.nn.relative import RelativeAttention


def identity(parts: Parts) -> Layer:
    return Select(parts, *parts)


def compact(
    parts: Parts, *, hidden: int, attention_width: int, heads: int, members: int = 1
) -> Layer:
    """A BiLSTM, then a narrow gated self-attention, or an ensemble of those."""
    if members > 1:
        one = partial(compact, parts, hidden=hidden, attention_width=attention_width, heads=heads)
        return Ensemble(*(one() for _ in range(members)))
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Sequential(lstm, NarrowGatedAttention(lstm.width, attention_width, heads))


def self_attn(parts: Parts, *, hidden: int, heads: int) -> Layer:
    """Li and Kong's LSTM-Self_Att-CRF. With no heads it is their plain BiLSTM-CRF."""
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Sequential(lstm, GatedAttention(lstm.width, heads)) if heads else Sequential(lstm)


def att_bilstm(parts: Parts, *, hidden: int, attention: bool) -> Layer:
    """Hu et al.'s AttBi-LSTM."""
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Sequential(lstm, AttentionPooling(lstm.width, hidden)) if attention else Sequential(lstm)


def mfpn(
    parts: Parts, *, hidden: int, heads: int, chars: bool, words: bool, pos: bool, residual: bool
) -> Layer:
    """Song and Zhou's multi-level feature perception network, or one of its branches."""
    branches = []
    if chars:
        branches.append(Sequential(_bilstm_over(parts, hidden, "char"), GatedConv(2 * hidden)))
    if words:
        word_parts = ["word", "pos"] if pos else ["word"]
        placed = Concatenate(_bilstm_over(parts, hidden, *word_parts), Select(parts, "place"))
        attend = SelfAttention(placed.width, placed.width if residual else 2 * hidden, heads)
        branches.append(Sequential(placed, Residual(attend) if residual else attend))
    joined = Concatenate(*branches)
    return Sequential(joined, Highway(joined.width))


def tener(
    parts: Parts,
    *,
    layers: int,
    heads: int,
    head_width: int,
    dropout: float,
    rule: type[Sinusoids] | None,
    temperature: float,
) -> Layer:
    """Yan et al.'s TENER or, with a fading rule and a lower temperature, Chen and Chen's C-ADA.

    With no rule it is the plain Transformer: absolute positions and scaled attention.
    """
    width = heads * head_width
    stack: list[Layer] = [_with_bigrams(parts, width)]
    attend: Callable[[], Layer]
    if rule is None:
        stack.append(AddPositions(width))
        attend = partial(SelfAttention, width, width, heads)
    else:
        attend = partial(RelativeAttention, heads, head_width, rule, temperature)
    return Sequential(*stack, *(TransformerBlock(attend(), dropout) for _ in range(layers)))


def id_cnn(parts: Parts, *, width: int, repeats: int) -> Layer:
    """Strubell et al.'s iterated dilated convolutions."""
    return Sequential(_with_bigrams(parts, width), IteratedDilatedConv(width, repeats))


def _with_bigrams(parts: Parts, width: int) -> Layer:
    """A linear layer over [character; bigram]. The bigram includes the next character's vector."""
    joined = Concatenate(
        identity(parts), Sequential(Select(parts, "char"), ShiftLeft(parts["char"]))
    )
    return Sequential(joined, Linear(joined.width, width))


def _bilstm_over(parts: Parts, hidden: int, *names: str) -> Layer:
    part = Select(parts, *names)
    return Sequential(part, BiLSTM(part.width, hidden))

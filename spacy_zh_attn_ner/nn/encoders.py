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
    Layer,
    Next,
    Parallel,
    Parts,
    Pick,
    Project,
    Residual,
    Series,
)
from spacy_zh_attn_ner.nn.pooling import AttentionPooling
from spacy_zh_attn_ner.nn.positions import AddPositions, Sinusoids
from spacy_zh_attn_ner.nn.recurrent import BiLSTM
from spacy_zh_attn_ner.nn.relative import RelativeAttention


def identity(parts: Parts) -> Layer:
    return Pick(parts, *parts)


def compact(parts: Parts, *, hidden: int, attention_width: int, heads: int) -> Layer:
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Series(lstm, NarrowGatedAttention(lstm.width, attention_width, heads))


def self_attn(parts: Parts, *, hidden: int, heads: int) -> Layer:
    """Li and Kong's LSTM-Self_Att-CRF. With no heads it is their plain BiLSTM-CRF."""
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Series(lstm, GatedAttention(lstm.width, heads)) if heads else Series(lstm)


def att_bilstm(parts: Parts, *, hidden: int, attention: bool) -> Layer:
    """Hu et al.'s AttBi-LSTM."""
    lstm = BiLSTM(sum(parts.values()), hidden)
    return Series(lstm, AttentionPooling(lstm.width, hidden)) if attention else Series(lstm)


def mfpn(
    parts: Parts, *, hidden: int, heads: int, chars: bool, words: bool, pos: bool, residual: bool
) -> Layer:
    """Song and Zhou's multi-level feature perception network, or one of its branches."""
    branches = []
    if chars:
        branches.append(Series(_read(parts, hidden, "char"), GatedConv(2 * hidden)))
    if words:
        word_parts = ["word", "pos"] if pos else ["word"]
        placed = Parallel(_read(parts, hidden, *word_parts), Pick(parts, "place"))
        attend = SelfAttention(placed.width, placed.width if residual else 2 * hidden, heads)
        branches.append(Series(placed, Residual(attend) if residual else attend))
    joined = Parallel(*branches)
    return Series(joined, Highway(joined.width))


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
    return Series(*stack, *(TransformerBlock(attend(), dropout) for _ in range(layers)))


def id_cnn(parts: Parts, *, width: int, repeats: int) -> Layer:
    """Strubell et al.'s iterated dilated convolutions."""
    return Series(_with_bigrams(parts, width), IteratedDilatedConv(width, repeats))


def _with_bigrams(parts: Parts, width: int) -> Layer:
    """Linear([character; bigram]), where the next character's vector is part of the bigram."""
    joined = Parallel(identity(parts), Series(Pick(parts, "char"), Next(parts["char"])))
    return Series(joined, Project(joined.width, width))


def _read(parts: Parts, hidden: int, *names: str) -> Layer:
    part = Pick(parts, *names)
    return Series(part, BiLSTM(part.width, hidden))

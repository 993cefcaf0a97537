"""The registered, versioned builders that configs name. The maths is in `nn`."""

from collections.abc import Callable
from functools import partial

from spacy_zh_attn_ner.nn import encoders
from spacy_zh_attn_ner.nn.embed import EmbedSpec
from spacy_zh_attn_ner.nn.encoders import Encoder
from spacy_zh_attn_ner.windows import BUCKET_SIZE, MIN_WINDOW
from spacy_zh_attn_ner.wrapper import Blueprint, Tagger, wrap


def tagger(
    embed: EmbedSpec, encoder: Callable[[int], Encoder], window: int, transition_rate: float
) -> Tagger:
    _require_range(MIN_WINDOW, BUCKET_SIZE, window=window)
    return wrap(Blueprint(embed, encoder, window, transition_rate))


def embed(
    char_width: int,
    place_width: int,
    pos_width: int,
    word_width: int,
    char_dropout: float,
    word_dropout: float,
) -> EmbedSpec:
    _require_range(1, 4096, char_width=char_width)
    _require_range(0, 4096, place_width=place_width, pos_width=pos_width, word_width=word_width)
    _require_range(0, 1, char_dropout=char_dropout, word_dropout=word_dropout)
    return EmbedSpec(char_width, place_width, pos_width, word_width, char_dropout, word_dropout)


def compact_encoder(hidden: int, attention_width: int, heads: int) -> Callable[[int], Encoder]:
    return partial(encoders.compact, hidden=hidden, attention_width=attention_width, heads=heads)


def self_attn_encoder(hidden: int, heads: int) -> Callable[[int], Encoder]:
    return partial(encoders.self_attn, hidden=hidden, heads=heads)


def _require_range(low: float, high: float, **settings: float) -> None:
    for name, value in settings.items():
        if not low <= value <= high:
            raise ValueError(f"{name} must be from {low} to {high}: got {value}")

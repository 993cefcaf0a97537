"""The registered, versioned builders that configs name. The maths is in `nn`."""

from collections.abc import Callable
from functools import partial

from spacy.language import Language
from thinc.api import Model

from spacy_zh_attn_ner.features.segmenters import Jieba, Pkuseg, Segmenter
from spacy_zh_attn_ner.features.windows import BUCKET_SIZE, MIN_WINDOW
from spacy_zh_attn_ner.model.wrapper import (
    Listener,
    MakeEncoder,
    MaskedConfig,
    Tagger,
    TaggerConfig,
    wrap,
)
from spacy_zh_attn_ner.nn import encoders
from spacy_zh_attn_ner.nn.embed import LEXICON, EmbedConfig
from spacy_zh_attn_ner.nn.positions import FadingSinusoids, Sinusoids
from spacy_zh_attn_ner.util.errors import require_extra, require_range

MAX_WIDTH = 4096
RULES = {"sinusoid": Sinusoids, "fading": FadingSinusoids, "absolute": None}


def tagger(
    segmenter: Segmenter,
    embed: EmbedConfig,
    encoder: MakeEncoder,
    window: int,
    transition_rate: float,
    listener: Listener | None = None,
    crf: bool = True,
    sentiment: str = "head",
    sentiment_width: int = 32,
    sentiment_encoder: MaskedConfig | None = None,
) -> Tagger:
    require_range(MIN_WINDOW, BUCKET_SIZE, window=window)
    require_range(1, MAX_WIDTH, sentiment_width=sentiment_width)
    if sentiment not in ("head", "joint"):
        raise ValueError(f"sentiment must be head or joint: got {sentiment}")
    if sentiment_encoder and sentiment != "head":
        raise ValueError('A sentiment_encoder needs sentiment = "head".')
    for name, width in sentiment_encoder.embed.widths.items() if sentiment_encoder else ():
        # It borrows the tagger's pretrained vectors, which are no wider than the tagger needs.
        require_range(1, embed.widths.get(name, 0), **{f"sentiment_encoder's {name}_width": width})
    head_width = sentiment_width if sentiment == "head" else None
    config = TaggerConfig(
        segmenter, embed, encoder, window, transition_rate, crf, head_width, sentiment_encoder
    )
    return wrap(config, listener)


def masked_encoder(embed: EmbedConfig, encoder: MakeEncoder) -> MaskedConfig:
    return MaskedConfig(embed, encoder)


def embed(
    char_width: int,
    place_width: int,
    pos_width: int,
    word_width: int,
    bigram_width: int,
    hash_rows: int,
    char_dropout: float,
    word_dropout: float,
    lexicon_width: int = 0,
) -> EmbedConfig:
    widths = {"place": place_width, "pos": pos_width, "word": word_width, "bigram": bigram_width}
    require_range(1, MAX_WIDTH, char_width=char_width)
    require_range(0, MAX_WIDTH, **{f"{name}_width": width for name, width in widths.items()})
    require_range(0, word_width, lexicon_width=lexicon_width)
    widths |= dict.fromkeys(LEXICON, lexicon_width)
    require_range(0, 1, char_dropout=char_dropout, word_dropout=word_dropout)
    if hash_rows:
        require_range(2, 2**24, hash_rows=hash_rows)
    wanted = {"char": char_width} | {name: width for name, width in widths.items() if width}
    return EmbedConfig(wanted, hash_rows, char_dropout, word_dropout)


# Words


def jieba() -> Segmenter:
    return Jieba()


def pkuseg(model: str) -> Segmenter:
    return Pkuseg(model)


# Encoders


def no_encoder() -> MakeEncoder:
    return encoders.identity


def compact_encoder(hidden: int, attention_width: int, heads: int, members: int = 1) -> MakeEncoder:
    require_range(1, 16, members=members)
    return partial(
        encoders.compact,
        hidden=hidden,
        attention_width=attention_width,
        heads=heads,
        members=members,
    )


def self_attn_encoder(hidden: int, heads: int) -> MakeEncoder:
    return partial(encoders.self_attn, hidden=hidden, heads=heads)


def att_bilstm_encoder(hidden: int, attention: bool) -> MakeEncoder:
    return partial(encoders.att_bilstm, hidden=hidden, attention=attention)


def mfpn_encoder(
    hidden: int, heads: int, chars: bool, words: bool, pos: bool = False, residual: bool = False
) -> MakeEncoder:
    if not (chars or words):
        raise ValueError("MFPN needs a branch: set chars or words to true.")
    return partial(
        encoders.mfpn,
        hidden=hidden,
        heads=heads,
        chars=chars,
        words=words,
        pos=pos,
        residual=residual,
    )


def tener_encoder(
    layers: int, heads: int, head_width: int, dropout: float, rule: str, temperature: float
) -> MakeEncoder:
    require_range(1, 64, layers=layers, heads=heads)
    require_range(0, 0.9, dropout=dropout)
    require_range(0.01, 100, temperature=temperature)
    if rule not in RULES:
        raise ValueError(f"rule must be one of {', '.join(RULES)}: got {rule}")
    if rule == "absolute" and temperature != 1:
        raise ValueError(f"The absolute rule takes temperature 1: got {temperature}")
    return partial(
        encoders.tener,
        layers=layers,
        heads=heads,
        head_width=head_width,
        dropout=dropout,
        rule=RULES[rule],
        temperature=temperature,
    )


def id_cnn_encoder(width: int, repeats: int) -> MakeEncoder:
    require_range(1, 64, repeats=repeats)
    return partial(encoders.id_cnn, width=width, repeats=repeats)


# A pretrained transformer. These import it late, since it is an extra.


def upstream(
    name: str,
    width: int,
    window: int,
    frozen_layers: int,
    rate: float,
    mixed_precision: bool,
    layers: int | None = None,
    dropout: float | None = None,
) -> Model:
    from spacy_zh_attn_ner.model.transformer.upstream import UpstreamConfig, wrap_upstream

    require_range(1, MAX_WIDTH, width=width)
    require_range(1, 100, layers=1 if layers is None else layers)
    require_range(0, 0.9, dropout=dropout or 0)
    require_range(0, 100, frozen_layers=frozen_layers, rate=rate)
    require_range(MIN_WINDOW, BUCKET_SIZE, window=window)
    return wrap_upstream(
        UpstreamConfig(name, width, window, frozen_layers, rate, mixed_precision, layers, dropout)
    )


def listener(width: int, upstream: str) -> Listener:
    from spacy_zh_attn_ner.model.transformer.listener import make_listener

    return make_listener(width, upstream)


def transformer_data() -> dict[str, None]:
    """What `doc_cleaner` frees. A plain dict would merge with its default, and break `tensor`."""
    return {"_.trf_data": None}


def make_transformers_check() -> Callable[[type[Language]], type[Language]]:
    """Checks for the extra before the pipeline is made. spaCy would only list its factories."""
    require_extra("spacy_transformers", "transformers")
    return lambda language: language

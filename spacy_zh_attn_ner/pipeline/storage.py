"""The files of a saved component. docs/component.md lists them."""

from collections.abc import Callable, Iterable

import srsly
from safetensors import SafetensorError
from spacy import util

from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.salience import Signs
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.model.shim import MODEL_FORMAT
from spacy_zh_attn_ner.model.wrapper import TaggerShim
from spacy_zh_attn_ner.util.errors import require_format


def to_files(
    codec: Codec, ranker: Ranker, shim: TaggerShim, exclude: Iterable[str]
) -> dict[str, bytes]:
    cfg = {
        "format_version": MODEL_FORMAT,
        "labels": codec.labels,
        "sentiments": codec.sentiments,
        "kinds": codec.kinds,
        "core_weights": ranker.weights and ranker.weights._asdict(),
    }
    writers = {"cfg": lambda: srsly.json_dumps(cfg).encode(), "model.safetensors": shim.to_bytes}
    return util.to_dict(writers, exclude)


def from_files(
    codec: Codec,
    ranker: Ranker,
    shim: TaggerShim,
    read: Callable[[str], bytes],
    exclude: Iterable[str],
    name: str,
) -> None:
    if "cfg" not in exclude:
        try:
            cfg = srsly.json_loads(read("cfg"))
        except ValueError as error:
            raise ValueError(f"The cfg of '{name}' is damaged: {error}") from None
        require_format(f"'{name}'", cfg["format_version"], MODEL_FORMAT)
        # Format 1 has only labels.
        codec.labels, codec.sentiments = cfg["labels"], cfg.get("sentiments", [])
        codec.kinds = [(label, sentiment) for label, sentiment in cfg.get("kinds", [])]
        codec.learn([])
        ranker.weights = Signs(**cfg["core_weights"]) if cfg.get("core_weights") else None
    if "model" not in exclude:
        try:
            shim.from_bytes(read("model.safetensors"))
        except SafetensorError as error:
            raise ValueError(f"The weights of '{name}' are damaged: {error}") from None
        if shim.is_built and shim.network.sizes != (codec.n_tags, codec.n_head_classes):
            raise ValueError(
                f"The weights of '{name}' do not fit labels {codec.labels} and sentiments "
                f"{codec.sentiments}, or were trained with another model.sentiment."
            )

"""The files of a saved component. docs/component.md lists them."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import safetensors.torch
import srsly
from safetensors import SafetensorError
from spacy import util
from torch import Tensor

from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.salience import Salience
from spacy_zh_attn_ner.model.edges import EdgeCounts
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.platt import PlattScaling
from spacy_zh_attn_ner.model.wrapper import TaggerShim
from spacy_zh_attn_ner.pipeline.migrations import migrate
from spacy_zh_attn_ner.util.versions import MODEL_FORMAT, require_format

CFG, WEIGHTS = "cfg", "model.safetensors"

#: Gives the contents of a file, by its name.
type ReadFile = Callable[[str], bytes]


def to_files(
    scheme: LabelScheme, ranker: Ranker, shim: TaggerShim, exclude: Iterable[str]
) -> dict[str, bytes]:
    cfg = {
        "format_version": MODEL_FORMAT,
        "labels": scheme.labels,
        "sentiments": scheme.sentiments,
        "entity_types": scheme.types,
        "edge_counts": asdict(scheme.edges),
        "noun_labels": scheme.noun_labels,
        "nested": scheme.is_nested,
        "calibration": _to_json(scheme.scalings),
        "inner_calibration": _to_json(scheme.inner_scalings),
        "core_weights": ranker.weights and ranker.weights._asdict(),
    }
    writers = {CFG: lambda: srsly.json_dumps(cfg).encode(), WEIGHTS: shim.to_bytes}
    return util.to_dict(writers, exclude)


def from_files(
    scheme: LabelScheme,
    ranker: Ranker,
    shim: TaggerShim,
    read: ReadFile,
    exclude: Iterable[str],
    name: str,
) -> None:
    """Fills in the three from saved files of any released format. `name` is the component's."""
    cfg = _read_cfg(read, name, is_needed=CFG not in exclude)
    tensors = {} if "model" in exclude else _read_tensors(read, name)
    migrate(cfg, tensors)
    if CFG not in exclude:
        scheme.labels, scheme.sentiments = cfg["labels"], cfg["sentiments"]
        scheme.types = [(label, sentiment) for label, sentiment in cfg["entity_types"]]
        scheme.edges = EdgeCounts(**cfg["edge_counts"])
        scheme.noun_labels = cfg["noun_labels"]
        scheme.is_nested = cfg["nested"]
        scheme.scalings = _from_json(cfg["calibration"])
        scheme.inner_scalings = _from_json(cfg["inner_calibration"])
        ranker.weights = cfg["core_weights"] and Salience(**cfg["core_weights"])
    shim.from_tensors(tensors)
    if tensors and shim.network.sizes != scheme.sizes:
        raise ValueError(
            f"The weights of '{name}' do not fit labels {scheme.labels} and sentiments "
            f"{scheme.sentiments}, or were trained with another model.sentiment."
        )


def _to_json(scalings: dict[str, PlattScaling]) -> dict[str, Any]:
    return {label: each._asdict() for label, each in scalings.items()}


def _from_json(scalings: dict[str, Any]) -> dict[str, PlattScaling]:
    return {label: PlattScaling(**each) for label, each in scalings.items()}


def _read_cfg(read: ReadFile, name: str, is_needed: bool) -> dict[str, Any]:
    """The saved settings. They are read even when excluded, as they name the weights' format."""
    try:
        cfg = srsly.json_loads(read(CFG))
    except KeyError, FileNotFoundError:
        if is_needed:
            raise
        return {"format_version": MODEL_FORMAT}
    except ValueError as error:
        raise ValueError(f"The cfg of '{name}' is damaged: {error}") from None
    require_format(f"'{name}'", cfg["format_version"], MODEL_FORMAT)
    return cfg


def _read_tensors(read: ReadFile, name: str) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(read(WEIGHTS))
    except SafetensorError as error:
        raise ValueError(f"The weights of '{name}' are damaged: {error}") from None

"""Brings what an earlier release saved up to the current model format.

Each function changes a component's `cfg` and tensors from one format to the next, and no answer.
Corpora need no migration: each format only added optional keys.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from spacy_zh_attn_ner.nn.span_head import N_CLASSIFIERS, NGRAM_ROWS

type Settings = dict[str, Any]
type Tensors = dict[str, Tensor]

_RENAMED_IN_4 = {
    "features.listed_": "features.gazetteer_",
    "network.embed.listed": "network.embed.gazetteer",
    "network.head.read.": "network.head.project_hidden.",
    "network.head.read_words.": "network.head.project_embedding.",
    "network.head.votes": "network.head.ngrams",
}


def migrate(cfg: Settings, tensors: Tensors) -> None:
    """Updates both in place. `tensors` is empty for a model that was never built."""
    for step in _STEPS[cfg["format_version"] - 1 :]:
        step(cfg, tensors)


def _from_1(cfg: Settings, tensors: Tensors) -> None:
    """Format 1 has no sentiment and no ranker."""
    kinds = [(label, 0) for label in range(len(cfg["labels"]))]
    cfg |= {"sentiments": [], "kinds": kinds, "core_weights": None}


def _from_2(cfg: Settings, tensors: Tensors) -> None:
    """Format 2 has no gazetteer, and its sentiment head has no n-grams."""
    if tensors:
        tensors["features.listed_hashes"] = torch.empty(0, dtype=torch.int64)
        tensors["features.listed_rows"] = torch.empty(0, dtype=torch.int32)
    if (bias := tensors.get("network.head.classify.bias")) is not None:
        tensors["network.head.votes"] = torch.zeros(NGRAM_ROWS, len(bias))
        # The classifiers' logits are averaged, and the new one gives zeros.
        for name in ("network.head.classify.weight", "network.head.classify.bias"):
            tensors[name] = N_CLASSIFIERS * tensors[name]


def _from_3(cfg: Settings, tensors: Tensors) -> None:
    """Format 3 has other names for the same things, and its entities may cut through anything."""
    cfg["edge_counts"] = {"cut_words": 1, "cut_pairs": 1}
    cfg["entity_types"] = cfg.pop("kinds")
    for old, new in _RENAMED_IN_4.items():
        for name in [name for name in tensors if name.startswith(old)]:
            tensors[new + name.removeprefix(old)] = tensors.pop(name)


def _from_4(cfg: Settings, tensors: Tensors) -> None:
    """Format 4 has no nested entities, and may lack a calibration and labels of nouns."""
    cfg |= {"calibration": {}, "noun_labels": []} | cfg | {"nested": False, "inner_calibration": {}}


_STEPS: list[Callable[[Settings, Tensors], None]] = [_from_1, _from_2, _from_3, _from_4]

"""Swap entities between the texts of a batch, so that a model learns contexts, not pairings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from spacy_zh_attn_ner.doc.gold import Gold


def swap_entities(golds: Sequence[Gold], rate: float) -> list[Gold]:
    """Replace a share of the entities, each by one from the batch that has the same label."""
    mentions = defaultdict(list)
    for gold in golds:
        for start, end, label in gold.entities:
            mentions[label].append(gold.text[start:end])
    return [_swap(gold, mentions, rate) for gold in golds]


def _swap(gold: Gold, mentions: Mapping[str, list[str]], rate: float) -> Gold:
    # What stands at each old offset. A new mention takes the first offset of the old one.
    pieces = list(gold.text)
    draws = torch.rand(len(gold.entities), 2).tolist()
    first_draws: dict[str, list[float]] = {}
    for (start, end, label), draw in zip(gold.entities, draws, strict=True):
        # A name that the text repeats stays one name.
        chance, pick = first_draws.setdefault(gold.text[start:end], draw)
        if chance < rate:
            mention = mentions[label][int(pick * len(mentions[label]))]
            pieces[start:end] = [mention, *[""] * (end - start - 1)]
    moved = np.cumsum([0, *map(len, pieces)]).tolist()
    return gold.moved("".join(pieces), lambda start, end: (moved[start], moved[end]))

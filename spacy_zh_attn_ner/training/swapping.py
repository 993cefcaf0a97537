"""Swaps entities for others of their label, so that a model learns contexts, not pairings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from spacy_zh_attn_ner.doc.gold import Entity, Gold
from spacy_zh_attn_ner.doc.nesting import parents_of

#: The names of each label.
type Names = Mapping[str, Sequence[str]]


def swap_entities(golds: Sequence[Gold], rate: float) -> list[Gold]:
    """Replaces a share of the entities, each by one from the batch that has the same label."""
    mentions = defaultdict(list)
    for gold in golds:
        for start, end, label in _innermost(gold):
            mentions[label].append(gold.text[start:end])
    return [swap_names(gold, mentions, rate) for gold in golds]


def swap_names(gold: Gold, names: Names, rate: float, min_length: int = 1) -> Gold:
    """Replaces a share of the entities that are long enough, each by a name of the same label."""
    # What stands at each old offset. A new mention takes the first offset of the old one.
    pieces = list(gold.text)
    entities = _innermost(gold)
    draws = torch.rand(len(entities), 2).tolist()
    first_draws: dict[str, list[float]] = {}
    for (start, end, label), draw in zip(entities, draws, strict=True):
        # A name that the text repeats stays one name.
        chance, pick = first_draws.setdefault(gold.text[start:end], draw)
        if chance < rate and label in names and end - start >= min_length:
            name = names[label][int(pick * len(names[label]))]
            pieces[start:end] = [name, *[""] * (end - start - 1)]
    moved = np.cumsum([0, *map(len, pieces)]).tolist()
    return gold.moved("".join(pieces), lambda start, end: (moved[start], moved[end]))


def _innermost(gold: Gold) -> list[Entity]:
    """The entities that hold no other, and so can be swapped without losing any."""
    if not gold.inner:
        return gold.entities
    parents = parents_of(gold.all_entities)
    holders = set(parents.values())
    return [entity for entity in parents if entity not in holders]

"""The insides of entities as one sequence, in which the inner CRF finds the entities they hold."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.features.words import ranks
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.scores import InnerScores
from spacy_zh_attn_ner.util.arrays import Ints, Mask


class Interiors(NamedTuple):
    """Entities in a row, as a batch's texts are, with a line break before, between and after them.

    positions, parent_tags: (cell,), each cell's position in the batch, and the entity's tag there
    shifts: (entity,), what turns a position within each entity into its cell
    """

    positions: Ints
    parent_tags: Ints
    shifts: Ints

    @classmethod
    def of(cls, firsts: Ints, lasts: Ints, types: Ints) -> Self:
        """Takes entities of two positions or more, as `tags.to_spans` gives them."""
        sizes = lasts - firsts + 2
        steps = np.append(ranks(sizes), 0)
        firsts, lasts, types = (np.append(np.repeat(a, sizes), 0) for a in (firsts, lasts, types))
        positions = np.where(steps, firsts + steps - 1, 0)  # A batch starts with a line break.
        roles = np.select([steps == 1, positions == lasts], [tags.BEGIN, tags.END], tags.INSIDE)
        parent_tags = np.where(steps, tags.tag_of(types, roles), tags.OUTSIDE)
        starts = np.flatnonzero(steps == 1)
        return cls(positions, parent_tags, starts - positions[starts])

    @property
    def line_breaks(self) -> Mask:
        return np.asarray(self.parent_tags == tags.OUTSIDE)

    def emissions(self, scores: InnerScores) -> Tensor:
        """Returns: (cell, tag)"""
        positions, parent_tags = (
            torch.as_tensor(each, device=scores.emissions.device) for each in self[:2]
        )
        return scores.emissions[positions] + scores.parent_bias[parent_tags]

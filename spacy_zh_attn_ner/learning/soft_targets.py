"""A teacher's doubts, as the tags and moves that a student should expect."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner import tags
from spacy_zh_attn_ner.arrays import Mask


class SoftTargets:
    """spans: (start, end, kind, probability). They may overlap, and what they leave is O."""

    def __init__(
        self, n_tags: int, line_breaks: Mask, spans: Iterable[tuple[int, int, int, float]]
    ) -> None:
        #: (position, tag)
        self.marginals = np.zeros((len(line_breaks), n_tags))
        for start, end, kind, chance in spans:
            if start < end and not line_breaks[start:end].any():
                self.marginals[np.arange(start, end), tags.spell(kind, end - start)] += chance
        self.marginals[:, tags.OUTSIDE] = (1 - self.marginals.sum(axis=1)).clip(min=0)
        # Marginals do not say which tag follows which, so each goes on to its legal successors
        # in proportion.
        legal, leaving, arriving = tags.legal_moves(n_tags), self.marginals[:-1], self.marginals[1:]
        onward = np.maximum(arriving @ legal.T, np.finfo(np.float32).tiny)
        #: (from, to)
        self.moves = (leaving / onward).T @ arriving * legal

    def gain(self, emissions: Tensor, transitions: Tensor) -> Tensor:
        """How much higher the teacher's paths score, on average, than O throughout.

        So the loss of O throughout, less this, is the cross-entropy with the teacher.
        """
        marginals, moves = self.marginals.copy(), self.moves.copy()
        marginals[:, tags.OUTSIDE] -= 1
        moves[tags.OUTSIDE, tags.OUTSIDE] -= len(marginals) - 1
        by_tag, by_move = (torch.from_numpy(each).to(emissions) for each in (marginals, moves))
        return (by_tag * emissions).sum() + (by_move * transitions.nan_to_num(neginf=0.0)).sum()

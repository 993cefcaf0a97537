"""From gold entities to the CRF's loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner import tags
from spacy_zh_attn_ner.decoding import Scores
from spacy_zh_attn_ner.features.stream import SegmentedStream
from spacy_zh_attn_ner.gold import Gold
from spacy_zh_attn_ner.nn.crf import negative_log_likelihood

# How often training puts a space before a word. Most corpora have none, and real text does.
GAP_RATE = 0.03


class Lesson:
    """What a batch of gold teaches, in the positions of its stream."""

    def __init__(
        self, stream: SegmentedStream, golds: Sequence[Gold], labels: Sequence[str]
    ) -> None:
        self.stream = stream
        spans = []
        unknown = np.zeros(len(stream), dtype=bool)
        for index, gold in enumerate(golds):
            for start, end in gold.missing:
                unknown[slice(*stream.locate(index, start, end))] = True
            for start, end, label in gold.entities:
                first, stop = stream.locate(index, start, end)
                if stream.line_breaks[first:stop].any():
                    # No entity that we find crosses lines, but this one is no O either.
                    unknown[first:stop] = True
                elif first < stop:
                    spans.append((first, stop, labels.index(label)))
        n_tags = tags.count_tags(len(labels))
        self.possible = tags.allow(n_tags, stream.line_breaks)
        self.right = tags.allow_gold(n_tags, spans, unknown & ~stream.line_breaks)

    def add_gaps(self) -> None:
        """Teach that a space tends to part entities, and does not hide them."""
        chosen = torch.rand(len(self.stream)).numpy() < GAP_RATE
        self.stream.add_gaps(chosen & ~tags.may_continue(self.right))

    def loss(self, scores: Scores) -> tuple[float | Tensor, tuple[Tensor, Tensor]]:
        emissions, transitions = scores.emissions, scores.transitions
        return negative_log_likelihood(emissions, transitions, self.possible, self.right)

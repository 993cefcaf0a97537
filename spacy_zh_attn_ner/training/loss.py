"""From gold annotation to the loss."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.features.packing import SegmentedStream
from spacy_zh_attn_ner.model import sentiment, tags
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.model.scores import Gradients, Scores
from spacy_zh_attn_ner.nn.crf import negative_log_likelihood
from spacy_zh_attn_ner.util.arrays import Offsets

# How often training puts a space before a word. Most corpora have none, and real text does.
GAP_RATE = 0.03
# The loss on a span's sentiment, as a multiple of that on its tags.
SENTIMENT_WEIGHT = 5.0


class Lesson:
    """What a batch of gold teaches, in the positions of its stream."""

    def __init__(self, stream: SegmentedStream, golds: Sequence[Gold], codec: Codec) -> None:
        self.stream, self.codec = stream, codec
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
                    kinds = codec.kinds_of(label, gold.sentiments.get((start, end)))
                    spans.append((first, stop, kinds))
        self.possible = tags.allow(codec.n_tags, stream.line_breaks)
        self.right = tags.allow_gold(codec.n_tags, spans, unknown & ~stream.line_breaks)
        self.targets = [self._targets(gold) for gold in golds]
        self.texts = [gold.text for gold in golds]

    def add_gaps(self) -> None:
        """Teach that a space tends to part entities, and does not hide them."""
        chosen = torch.rand(len(self.stream)).numpy() < GAP_RATE
        self.stream.add_gaps(chosen & ~tags.may_continue(self.right))

    def loss(self, scores: Scores) -> tuple[float | Tensor, Gradients]:
        outputs = scores.emissions, scores.transitions
        loss, by_outputs = negative_log_likelihood(*outputs, self.possible, self.right)
        gradients = list(zip(outputs, by_outputs, strict=True))
        if self.codec.can_judge and any(self.targets):
            misjudged = self._sentiment_loss(scores)
            return loss + misjudged.detach(), [*gradients, (misjudged, torch.ones(()))]
        return loss, gradients

    def _targets(self, gold: Gold) -> dict[Offsets, str]:
        """The spans whose sentiment the tags do not teach already."""
        spelled = {entity[:2] for entity in gold.entities if self.codec.is_joint}
        return {span: name for span, name in gold.sentiments.items() if span not in spelled}

    def _sentiment_loss(self, scores: Scores) -> Tensor:
        logits = sentiment.logits(scores, self.codec, self.targets)
        judgements = [
            (index, self.texts[index][start:end], self.codec.sentiments.index(name))
            for index, own in enumerate(self.targets)
            for (start, end), name in own.items()
        ]
        # A name that a text repeats was most likely judged once, for all its mentions.
        repeats = Counter(judgements)
        weights = logits.new_tensor([SENTIMENT_WEIGHT / repeats[each] for each in judgements])
        right = torch.tensor([name for *_, name in judgements], device=logits.device)
        log_chances = logits.log_softmax(dim=-1).take_along_dim(right[:, None, None], dim=-1)
        return -weights @ log_chances.sum(dim=(1, 2))

"""From gold annotation to the loss."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.features.packing import SegmentedTexts
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.scores import Gradients, Scores
from spacy_zh_attn_ner.model.sentiment import span_logits
from spacy_zh_attn_ner.nn.crf import negative_log_likelihood
from spacy_zh_attn_ner.util.arrays import Mask, Offsets

# How often training puts a space before a word. Most corpora have none, and real text does.
GAP_RATE = 0.03
# The loss on a span's sentiment, as a multiple of that on its tags.
SENTIMENT_WEIGHT = 5.0


class Targets:
    """A batch's gold annotation as masks of tags, and as the sentiment of spans.

    allowed: (position, tag), the tags that any path may have
    gold: (position, tag), the tags that agree with the annotation
    """

    def __init__(self, packed: SegmentedTexts, golds: Sequence[Gold], scheme: LabelScheme) -> None:
        self.packed, self.scheme = packed, scheme
        self.allowed = tags.allow(scheme.n_tags, packed.line_breaks)
        self.gold = _gold_tags(packed, golds, scheme)
        self.sentiments = [_span_sentiments(gold, scheme) for gold in golds]

    def add_gaps(self) -> None:
        """Puts spaces before random words, to teach that a space parts entities and hides none."""
        chosen = torch.rand(len(self.packed)).numpy() < GAP_RATE
        self.packed.add_gaps(chosen & ~tags.may_continue(self.gold))

    def loss(self, scores: Scores) -> tuple[float | Tensor, Gradients]:
        outputs = scores.emissions, scores.transitions
        loss, d_outputs = negative_log_likelihood(*outputs, self.allowed, self.gold)
        gradients = list(zip(outputs, d_outputs, strict=True))
        if self.scheme.has_sentiment and any(self.sentiments):
            sentiment_loss = self._sentiment_loss(scores)
            return loss + sentiment_loss.detach(), [*gradients, (sentiment_loss, torch.ones(()))]
        return loss, gradients

    def _sentiment_loss(self, scores: Scores) -> Tensor:
        logits = span_logits(scores, self.scheme, self.sentiments)
        examples = [
            (index, self.packed.texts[index][start:end], self.scheme.sentiments.index(name))
            for index, own in enumerate(self.sentiments)
            for (start, end), name in own.items()
        ]
        # A name that a text repeats was most likely labelled once, for all its mentions.
        repeats = Counter(examples)
        weights = logits.new_tensor([SENTIMENT_WEIGHT / repeats[each] for each in examples])
        classes = torch.tensor([class_ for *_, class_ in examples], device=logits.device)
        log_probs = logits.log_softmax(dim=-1).take_along_dim(classes[:, None, None], dim=-1)
        return -weights @ log_probs.sum(dim=(1, 2))


def _gold_tags(packed: SegmentedTexts, golds: Sequence[Gold], scheme: LabelScheme) -> Mask:
    spans = []
    unknown = np.zeros(len(packed), dtype=bool)
    for index, gold in enumerate(golds):
        for start, end in gold.missing:
            unknown[slice(*packed.locate(index, start, end))] = True
        for start, end, label in gold.entities:
            first, stop = packed.locate(index, start, end)
            if packed.line_breaks[first:stop].any():
                # No entity that we find crosses lines, but this one is no O either.
                unknown[first:stop] = True
            elif first < stop:
                types = scheme.types_of(label, gold.sentiments.get((start, end)))
                spans.append((first, stop, types))
    return tags.allow_gold(scheme.n_tags, spans, unknown & ~packed.line_breaks)


def _span_sentiments(gold: Gold, scheme: LabelScheme) -> dict[Offsets, str]:
    """The sentiment of the spans whose tags do not teach it already."""
    tagged = {entity[:2] for entity in gold.entities if scheme.is_joint}
    return {span: name for span, name in gold.sentiments.items() if span not in tagged}

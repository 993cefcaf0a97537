"""From gold annotation to the loss."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.doc.gold import Entity, Gold
from spacy_zh_attn_ner.doc.nesting import parents_of
from spacy_zh_attn_ner.features.packing import SegmentedTexts
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.interiors import Interiors
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.scores import Gradients, InnerScores, Scores
from spacy_zh_attn_ner.model.sentiment import span_logits
from spacy_zh_attn_ner.nn.crf import ChainCRF, kl_divergence, negative_log_likelihood
from spacy_zh_attn_ner.util.arrays import Mask, Offsets

# How often training puts a space before a word. Most corpora have none, and real text does.
GAP_RATE = 0.03
# The loss on a span's sentiment, as a multiple of that on its tags.
SENTIMENT_WEIGHT = 5.0


class Targets:
    """A batch's gold annotation as masks of tags.

    allowed: (position, tag), the tags that any path may have
    gold: (position, tag), the tags that agree with the annotation
    """

    def __init__(self, packed: SegmentedTexts, golds: Sequence[Gold], scheme: LabelScheme) -> None:
        self.packed, self.golds, self.scheme = packed, golds, scheme
        self.allowed = tags.allow(scheme.n_tags, packed.line_breaks)
        self.gold = _gold_tags(packed, golds, scheme)
        self._may_continue = tags.may_continue(self.gold)
        _allow_unannotated_labels(self.gold, packed, golds, scheme)

    def add_gaps(self) -> None:
        """Puts spaces before random words, to teach that a space parts entities and hides none."""
        chosen = torch.rand(len(self.packed)).numpy() < GAP_RATE
        self.packed.add_gaps(chosen & ~self._may_continue)

    def loss(self, scores: Scores) -> tuple[float | Tensor, Gradients]:
        outputs = scores.emissions, scores.transitions
        loss, d_outputs = negative_log_likelihood(*outputs, self.allowed, self.gold)
        return self._add_the_rest(scores, self.golds, loss, d_outputs)

    def distillation_loss(
        self, scores: Scores, teacher: Scores, answers: Sequence[Gold]
    ) -> tuple[float | Tensor, Gradients]:
        """The loss against a teacher's distribution over the paths that agree with the gold.

        answers: the golds, with the teacher's sentiments
        """
        student = ChainCRF(scores.emissions, scores.transitions, self.allowed)
        target = ChainCRF(*_with_new_tags(teacher, scores), self.gold)
        # Joint tags hold the teacher's sentiments already.
        golds = self.golds if self.scheme.is_joint else answers
        return self._add_the_rest(scores, golds, *kl_divergence(student, target))

    def _add_the_rest(
        self, scores: Scores, golds: Sequence[Gold], loss: float | Tensor, d_tags: Sequence[Tensor]
    ) -> tuple[float | Tensor, Gradients]:
        """Adds the losses of the inner entities and the sentiments to that of the tags."""
        gradients = list(zip((scores.emissions, scores.transitions), d_tags, strict=True))
        if scores.inner:
            own_loss, own_gradients = _inner_loss(scores.inner, self.packed, golds, self.scheme)
            loss, gradients = loss + own_loss, gradients + own_gradients
        if scores.head is not None or self.scheme.is_joint:
            own_loss, own_gradients = sentiment_loss(scores, golds, self.scheme)
            loss, gradients = loss + own_loss, gradients + own_gradients
        return loss, gradients


def _inner_loss(
    scores: InnerScores, packed: SegmentedTexts, golds: Sequence[Gold], scheme: LabelScheme
) -> tuple[float | Tensor, Gradients]:
    """The loss of the inner CRF, which reads each gold entity and should find those it holds."""
    parents: list[tuple[int, int, int]] = []
    children, partial = [], {}
    for index, gold in enumerate(golds):
        numbers: dict[Entity | None, int] = {}
        for entity, parent in parents_of(() if gold.inner is None else gold.all_entities).items():
            first, stop = packed.locate(index, *entity[:2])
            types = scheme.types_of(entity[2], gold.sentiments.get(entity[:2]))
            if parent in numbers and first < stop:
                children.append((numbers[parent], first, stop, types))
            if stop - first > 1 and not packed.line_breaks[first:stop].any():
                numbers[entity] = len(parents)
                if gold.labels is not None:
                    partial[len(parents)] = _unannotated_tags(scheme, gold.labels)
                parents.append((first, stop - 1, types[0]))
    if not parents:
        return 0.0, []
    interiors = Interiors.of(*np.array(parents).T)
    shifts, line_breaks = interiors.shifts, interiors.line_breaks
    spans = [(first + shifts[n], stop + shifts[n], types) for n, first, stop, types in children]
    wanted = tags.allow_gold(scheme.n_tags, spans, np.zeros_like(line_breaks))
    for n, unannotated in partial.items():
        own = wanted[parents[n][0] + shifts[n] : parents[n][1] + 1 + shifts[n]]
        own |= own[:, [tags.OUTSIDE]] & unannotated
    outputs = interiors.emissions(scores), scores.transitions
    allowed = tags.allow(scheme.n_tags, line_breaks)
    loss, d_outputs = negative_log_likelihood(*outputs, allowed, wanted)
    return loss, list(zip(outputs, d_outputs, strict=True))


def _with_new_tags(teacher: Scores, student: Scores) -> tuple[Tensor, Tensor]:
    """The teacher's emissions and transitions, and the student's for the tags that it lacks.

    So text that nobody annotated teaches nothing for or against a new label.
    """
    known, outside = len(teacher.transitions), [tags.OUTSIDE]
    emissions, transitions = student.emissions.detach(), student.transitions.detach().clone()
    emissions = emissions - emissions[:, outside] + teacher.emissions[:, outside]
    emissions[:, :known], transitions[:known, :known] = teacher.emissions, teacher.transitions
    return emissions, transitions


def sentiment_loss(
    scores: Scores, golds: Sequence[Gold], scheme: LabelScheme
) -> tuple[float | Tensor, Gradients]:
    """The cross-entropy of each classifier on the gold spans, against soft targets where given."""
    spans = [_span_sentiments(gold, scheme) for gold in golds]
    if not (scheme.has_sentiment and any(spans)):
        return 0.0, []
    logits = span_logits(scores, scheme, spans)
    mentions, targets = [], []
    for index, (gold, own) in enumerate(zip(golds, spans, strict=True)):
        for (start, end), name in own.items():
            target = gold.soft_sentiments.get((start, end), {name: 1.0})
            targets.append([target.get(each, 0.0) for each in scheme.sentiments])
            mentions.append((index, gold.text[start:end], name))
    # A name that a text repeats was most likely labelled once, for all its mentions.
    repeats = Counter(mentions)
    weights = logits.new_tensor([SENTIMENT_WEIGHT / repeats[each] for each in mentions])
    log_likelihoods = logits.log_softmax(dim=-1) * logits.new_tensor(targets)[:, None]
    loss = -weights @ log_likelihoods.sum(dim=(1, 2))
    return loss.detach(), [(loss, torch.ones(()))]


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


def _allow_unannotated_labels(
    allowed: Mask, packed: SegmentedTexts, golds: Sequence[Gold], scheme: LabelScheme
) -> None:
    """Lets the text between a gold's entities hold any label that its corpus does not mark."""
    is_outside = allowed[:, tags.OUTSIDE] & ~packed.line_breaks
    for index, gold in enumerate(golds):
        if gold.labels is not None:
            own = slice(*packed.locate(index, 0, len(gold.text)))
            allowed[own] |= is_outside[own, None] & _unannotated_tags(scheme, gold.labels)


def _unannotated_tags(scheme: LabelScheme, annotated: Collection[str]) -> Mask:
    """The tags of the other labels. Returns: (tag,)"""
    types = [i for i in range(len(scheme.types)) if scheme.label_of(i) not in annotated]
    return np.isin(np.arange(scheme.n_tags), tags.by_role(scheme.n_tags)[:, types])


def _span_sentiments(gold: Gold, scheme: LabelScheme) -> dict[Offsets, str]:
    """The sentiment of the spans whose tags do not teach it already."""
    tagged = {entity[:2] for entity in gold.entities if scheme.is_joint}
    return {span: name for span, name in gold.sentiments.items() if span not in tagged}

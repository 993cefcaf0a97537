"""Classifies the sentiment of given spans, by the span head or by the joint tags."""

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.scores import Scores
from spacy_zh_attn_ner.nn.span_head import CLAUSES, N_CLASSIFIERS, REACH, Context
from spacy_zh_attn_ner.util.arrays import Ints, Offsets

# Spans in one pass of the head: few enough to stay in the cache.
CHUNK_SIZE = 64

#: The probability of each sentiment, for each span of one text.
type SpanSentiments = dict[Offsets, dict[str, float]]
#: The spans of each text of a batch.
type Spans = Sequence[Collection[Offsets]]


def predict_sentiment(scores: Scores, scheme: LabelScheme, spans: Spans) -> list[SpanSentiments]:
    """The probabilities for each text's spans. A model without sentiment gives none."""
    if not scheme.has_sentiment or not any(spans):
        return [{} for _ in spans]
    with torch.no_grad():
        rows = span_logits(scores, scheme, spans).mean(dim=1).softmax(dim=1).tolist()
    named = (dict(zip(scheme.sentiments, row, strict=True)) for row in rows)
    return [dict(zip(own, islice(named, len(own)), strict=True)) for own in spans]


def argmax(scores: dict[str, float]) -> str:
    return max(scores, key=scores.__getitem__)


def span_logits(scores: Scores, scheme: LabelScheme, spans: Spans) -> Tensor:
    """The logits of each classifier. They learn apart, and prediction takes their mean.

    Returns: (span, classifier, sentiment)
    """
    packed = scores.batch.packed
    table = np.array([(index, *span) for index, own in enumerate(spans) for span in own])
    firsts, stops = packed.offsets.searchsorted(packed.text_starts[table[:, 0]] + table[:, 1:].T)
    # A span of blanks has no position, so a neighbour on its line stands in for it.
    firsts -= (firsts == stops) & packed.line_breaks[firsts]
    ends = np.column_stack([firsts, np.maximum(firsts, stops - 1)])
    if scores.head is None:
        return _joint_logits(scores, scheme, ends)[:, None]
    hashes = torch.from_numpy(np.column_stack([packed.codes, packed.bigrams()]))
    ngram_logits = scores.head.score_ngrams(hashes.to(scores.states.device))
    clauses, reaches = packed.clauses(), _reaches(scores.batch.sentences, ends)
    by_size = np.argsort(reaches.sum(axis=1))
    # Filled in place: small results left between the large passes would fragment the heap.
    result = scores.states.new_empty(len(ends), N_CLASSIFIERS, len(scheme.sentiments))
    for start in range(0, len(ends), CHUNK_SIZE):
        rows = by_size[start : start + CHUNK_SIZE]
        arrays = _context(ends[rows], reaches[rows], clauses)
        context = Context(*(torch.from_numpy(array).to(result.device) for array in arrays))
        result[rows] = scores.head(scores.states, ngram_logits, context)
    return result


def _reaches(sentences: Ints, ends: Ints) -> Ints:
    """How far the head reads on each side, which is never past the sentence.

    sentences: (sentence, 2)
    ends, and the result: (span, 2)
    """
    edges = np.concatenate([[0], sentences.ravel(), [0]])
    following = edges[:-1].searchsorted(ends, side="right")
    room = np.column_stack(
        [ends[:, 0] - edges[following[:, 0] - 1], edges[following[:, 1]] - 1 - ends[:, 1]]
    )
    return np.where(following % 2, 0, room.clip(max=REACH))  # Odd ones lie between sentences.


def _context(ends: Ints, reaches: Ints, clauses: Ints) -> tuple[np.ndarray, ...]:
    left, last_cell = reaches[:, :1], reaches.sum(axis=1, keepdims=True) + 1
    wanted = np.arange(last_cell.max() + 1)
    cells = np.minimum(wanted, last_cell)
    is_right = cells > left
    distances = np.where(is_right, cells - left - 1, cells)
    origins = np.where(is_right, ends[:, 1:], ends[:, :1])
    positions = origins + np.where(is_right, distances, -distances)
    away = np.minimum(np.abs(clauses[positions] - clauses[origins]), CLAUSES - 1)
    padded = np.where(cells == wanted, distances.astype(np.float32), np.float32(np.inf))
    return ends, positions, padded, away + CLAUSES * is_right


def _joint_logits(scores: Scores, scheme: LabelScheme, ends: Ints) -> Tensor:
    """The score of tagging each span, between two O's, with each sentiment and any label."""
    emissions, transitions = scores.emissions, scores.transitions
    firsts, lasts = torch.as_tensor(ends.T, device=emissions.device)
    begin, inside, end, single = torch.as_tensor(
        tags.by_role(scheme.n_tags), device=transitions.device
    )
    n_inside = (lasts - firsts - 1)[:, None]
    running = emissions[:, inside].cpu().double().cumsum(dim=0)
    within = (running[ends[:, 1] - 1] - running[ends[:, 0]]).to(emissions)
    through = (
        transitions[begin, inside]
        + (n_inside - 1) * transitions[inside, inside]
        + transitions[inside, end]
    )
    longer = emissions[firsts][:, begin] + within + emissions[lasts][:, end]
    longer = longer + torch.where(n_inside > 0, through, transitions[begin, end])
    longer = longer + transitions[tags.OUTSIDE, begin] + transitions[end, tags.OUTSIDE]
    alone = (
        emissions[firsts][:, single]
        + transitions[tags.OUTSIDE, single]
        + transitions[single, tags.OUTSIDE]
    )
    by_type = torch.where(n_inside < 0, alone, longer)
    return torch.stack(
        [by_type[:, sorted(set(k))].logsumexp(1) for k in scheme.types_by_sentiment()], 1
    )

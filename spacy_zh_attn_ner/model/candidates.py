"""Every span that the CRF finds at all likely, whether or not it is on the best path."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.nn.crf import ChainCRF
from spacy_zh_attn_ner.util.arrays import Floats, Ints

FLOOR = 0.01


def candidate_mentions(
    crf: ChainCRF, packed: PackedTexts, scheme: LabelScheme, ignored: Collection[str]
) -> list[list[Mention]]:
    """Each text's spans whose marginal reaches `FLOOR`, by position. They may overlap."""
    confidences: dict[tuple[int, int, int, str], float] = defaultdict(float)
    for firsts, lasts, types, marginals in candidate_spans(crf, FLOOR):
        likely = marginals >= FLOOR
        starts, ends = packed.offsets[firsts[likely]], packed.offsets[lasts[likely]] + 1
        text_indices = packed.text_starts.searchsorted(starts, side="right") - 1
        shifts = packed.text_starts[text_indices]
        columns = text_indices, starts - shifts, ends - shifts, types[likely], marginals[likely]
        for index, start, end, type_, marginal in zip(*(c.tolist() for c in columns), strict=True):
            confidences[index, start, end, scheme.label_of(type_)] += marginal
    mentions: list[list[Mention]] = [[] for _ in packed.texts]
    for (index, start, end, label), confidence in sorted(confidences.items()):
        if label not in ignored:
            mentions[index].append(Mention(start, end, label, confidence))
    return mentions


def candidate_spans(crf: ChainCRF, floor: float) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """Yields the spans of each length in turn, including all whose marginal reaches `floor`.

    Yields: first positions, last positions, entity types and marginals, each (span,)
    """
    alpha, emitted, beta = crf.log_terms()
    begin, inside, end, single = tags.by_role(len(crf.transitions))
    by_tag = np.exp(alpha + emitted + beta)
    firsts, types = np.nonzero(by_tag[:, single] >= floor)
    yield firsts, firsts, types, by_tag[firsts, single[types]]
    firsts, types = np.nonzero(by_tag[:, begin] >= floor)
    lasts, previous = firsts, begin[types]
    weights = alpha[firsts, previous] + emitted[firsts, previous]
    while len(firsts):
        lasts = lasts + 1
        closed, opened = (
            weights + crf.transitions[previous, tag] + emitted[lasts, tag]
            for tag in (end[types], inside[types])
        )
        yield firsts, lasts, types, np.exp(closed + beta[lasts, end[types]])
        alive = np.exp(opened + beta[lasts, inside[types]]) >= floor
        firsts, lasts, types, weights = firsts[alive], lasts[alive], types[alive], opened[alive]
        previous = inside[types]

"""Every span that the CRF finds at all likely, whether or not it is on the best path."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.packing import Stream
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.nn.crf import Chain
from spacy_zh_attn_ner.util.arrays import Floats, Ints

FLOOR = 0.01


def likely_mentions(chain: Chain, stream: Stream, codec: Codec) -> list[list[Mention]]:
    """For each text, in order of position. They may overlap."""
    confidences: dict[tuple[int, int, int, str], float] = defaultdict(float)
    for firsts, lasts, kinds, marginals in likely_spans(chain, FLOOR):
        likely = marginals >= FLOOR
        starts, ends = stream.offsets[firsts[likely]], stream.offsets[lasts[likely]] + 1
        owners = stream.text_starts.searchsorted(starts, side="right") - 1
        shifts = stream.text_starts[owners]
        columns = owners, starts - shifts, ends - shifts, kinds[likely], marginals[likely]
        for owner, start, end, kind, marginal in zip(*(c.tolist() for c in columns), strict=True):
            confidences[owner, start, end, codec.labels[codec.kinds[kind][0]]] += marginal
    mentions: list[list[Mention]] = [[] for _ in stream.texts]
    for (owner, start, end, label), confidence in sorted(confidences.items()):
        mentions[owner].append(Mention(start, end, label, confidence))
    return mentions


def likely_spans(chain: Chain, floor: float) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
    """(firsts, lasts, kinds, marginals) for each length, with every span that reaches `floor`."""
    before, emitted, after = chain.log_terms()
    begin, inside, end, single = tags.of_kinds(len(chain.transitions))
    by_tag = np.exp(before + emitted + after)
    firsts, kinds = np.nonzero(by_tag[:, single] >= floor)
    yield firsts, firsts, kinds, by_tag[firsts, single[kinds]]
    firsts, kinds = np.nonzero(by_tag[:, begin] >= floor)
    lasts, previous = firsts, begin[kinds]
    weights = before[firsts, previous] + emitted[firsts, previous]
    while len(firsts):
        lasts = lasts + 1
        closed, opened = (
            weights + chain.transitions[previous, tag] + emitted[lasts, tag]
            for tag in (end[kinds], inside[kinds])
        )
        yield firsts, lasts, kinds, np.exp(closed + after[lasts, end[kinds]])
        alive = np.exp(opened + after[lasts, inside[kinds]]) >= floor
        firsts, lasts, kinds, weights = firsts[alive], lasts[alive], kinds[alive], opened[alive]
        previous = inside[kinds]

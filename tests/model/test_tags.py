from itertools import pairwise

import numpy as np
import pytest

from spacy_zh_attn_ner.model import tags


@pytest.mark.parametrize("seed", range(30))
def test_spans_survive_the_trip_through_tags(seed):
    rng = np.random.default_rng(seed)
    cuts = np.unique(rng.integers(0, 31, 14)).tolist()
    pieces = pairwise(cuts)
    spans = [(start, end, int(rng.integers(3))) for start, end in pieces if rng.random() < 0.7]
    allowed = tags.allow_gold(
        13, [(a, b, [kind]) for a, b, kind in spans], unknown=np.zeros(30, bool)
    )
    assert (allowed.sum(axis=1) == 1).all()
    path = allowed.argmax(axis=1)
    assert tags.legal_transitions(13)[path[:-1], path[1:]].all()
    firsts, lasts, labels = tags.to_spans(path)
    assert list(zip(firsts, lasts + 1, labels, strict=True)) == spans


def letters(mask):
    return ["".join(np.array(list("OBIES"))[row]) for row in mask]


def test_legal_moves():
    assert letters(tags.legal_transitions(5)) == ["OBS", "IE", "IE", "OBS", "OBS"]
    assert not tags.legal_transitions(9)[1:3, 5:].any()


def test_entities_start_and_end_only_on_edges():
    outside = np.array([0, 0, 0, 0, 1], bool)
    edges = np.array([1, 0, 0, 1, 1, 1], bool)
    assert letters(tags.allow(5, outside, edges)) == ["OBI", "OI", "OIE", "OBIES", "O"]


def test_unknown_positions_allow_every_tag():
    allowed = tags.allow_gold(5, [(0, 2, [0])], unknown=np.array([0, 0, 0, 1], bool))
    assert letters(allowed) == ["B", "E", "O", "OBIES"]
    assert tags.may_continue(allowed).tolist() == [False, True, False, True]

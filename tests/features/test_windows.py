import random

import numpy as np
import pytest

from spacy_zh_attn_ner.doc import boundaries
from spacy_zh_attn_ner.features import windows

MAX_PADDING = 100


def split(text, size):
    return list(windows.cover(boundaries.sentences(text), size))


def buckets(found):
    return windows.bucket(windows.longest_first(found), MAX_PADDING)


def pieces(text):
    return [text[start:end] for start, end in boundaries.sentences(text)]


def test_text_is_cut_at_sentence_ends_but_not_inside_a_title():
    text = "\n他说:“好!”真的?!看《你好!李焕英》吧。\n\n完"
    assert pieces(text) == ["他说:“好!”", "真的?!", "看《你好!李焕英》吧。", "完"]


@pytest.mark.parametrize("seed", range(30))
def test_every_character_is_answered_once_and_with_context(seed):
    rng = random.Random(seed)
    size = rng.randrange(windows.MIN_WINDOW, 200)
    weights = [rng.choice([5, 50, 5000]), 1, 1, 1, 1]
    text = "".join(rng.choices("字。\n《》", weights, k=rng.randrange(1, 6000)))
    found = split(text, size)
    for window in found:
        assert window.end - window.start <= size
        assert window.output_start - window.start in (0, size // 8)
        assert window.end - window.output_end in (0, size // 8)

    answers = np.zeros(len(text), int)
    for positions, mask, outputs in buckets(found):
        assert positions.size <= windows.BUCKET_SIZE
        assert (~mask).sum() <= MAX_PADDING
        np.add.at(answers, positions.ravel()[outputs], 1)
    assert answers.tolist() == [char != "\n" for char in text]


def test_one_long_text_does_not_make_the_short_ones_pay():
    def cost(text):
        return sum(b.positions.size for b in buckets(split(text, 192)))

    short, long = "北京很大\n" * 999, "字" * 20_000
    assert cost(short + long) <= cost(short) + cost(long) + MAX_PADDING
    assert cost(long) < 1.4 * len(long)

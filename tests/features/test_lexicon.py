import random

import pytest

from spacy_zh_attn_ner.features.folding import to_codes
from spacy_zh_attn_ner.features.lexicon import LENGTHS, longest_words
from spacy_zh_attn_ner.features.words import WordIndex


@pytest.mark.parametrize("seed", range(30))
def test_each_character_gets_its_longest_words(seed):
    rng = random.Random(seed)
    words = ("".join(rng.choices("甲乙", k=rng.randint(1, 7))) for _ in range(12))
    rows = {word: row for row, word in enumerate(words, 1)}
    text = "".join(rng.choices("甲乙", k=rng.randint(1, 14)))
    spans = [
        (a, a + n) for n in LENGTHS for a in range(len(text) - n + 1) if text[a : a + n] in rows
    ]
    starting, ending, covering = longest_words(WordIndex.build(rows), to_codes(text))
    for at in range(len(text)):
        for found, own in [
            (starting[at], [(a, b) for a, b in spans if a == at]),
            (ending[at], [(a, b) for a, b in spans if b == at + 1]),
            (covering[at], [(a, b) for a, b in spans if a < at < b - 1]),
        ]:
            longest = max((b - a for a, b in own), default=0)
            assert found in ([rows[text[a:b]] for a, b in own if b - a == longest] or [0])

import random
from collections import Counter

import pytest
import torch

from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.training import joining

PRAISE = Gold("天晴。华为很好。 \r\n", [(3, 5, "ORG")], [], {(3, 5): "good"})
BLAME = Gold("股价太差。下雨", [], [(0, 7)], {(0, 2): "bad"})


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(joining, "JOIN_RATE", 1.0)


def test_opposite_sentences_become_clauses_of_one(always):
    text, sentiments = "天晴。华为很好，股价太差。下雨", {(3, 5): "good", (8, 10): "bad"}
    expected = [Gold(text, [(3, 5, "ORG")], [(8, 15)], sentiments), Gold("", [], [])]
    assert joining.join_opposites([PRAISE, BLAME]) == expected


@pytest.mark.parametrize(
    "golds",
    [
        [BLAME, PRAISE],
        [PRAISE, BLAME._replace(sentiments={(0, 2): "good"})],
        [PRAISE, BLAME._replace(sentiments={})],
        [PRAISE._replace(core=[]), BLAME],
        [PRAISE._replace(text="他说“华为很好。”"), BLAME],
    ],
    ids=["unjudged sentences meet", "one sentiment", "no sentiment", "an article", "a quote"],
)
def test_other_texts_stay_apart(golds, always):
    assert joining.join_opposites(golds) == golds


def test_every_span_keeps_its_text_label_and_sentiment():
    rng, golds = random.Random(0), []
    torch.manual_seed(0)
    for _ in range(500):
        text = "".join(rng.choices("甲乙丙。!\n ", k=rng.randint(1, 6)))
        span = (start := rng.randrange(len(text))), rng.randint(start + 1, len(text))
        golds.append(Gold(text, [(*span, rng.choice("XY"))], [], {span: rng.choice("+-")}))

    def taught(golds):
        return Counter(
            (gold.text[a:b], label, gold.sentiments[a, b])
            for gold in golds
            for a, b, label in gold.entities
        )

    joined = joining.join_opposites(golds)
    assert sum(not gold.text for gold in joined) > 50
    assert taught(joined) == taught(golds)

import torch

from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.training.swapping import swap_entities

GOLDS = [
    Gold("李雷去沪玩吧", [(0, 2, "PER"), (3, 4, "LOC")], missing=[(4, 6)]),
    Gold("在哈尔滨韩梅梅", [(1, 4, "LOC"), (4, 7, "PER")], missing=[]),
    Gold("", [], missing=[]),
]


def test_entities_trade_places_within_their_label_and_all_offsets_follow():
    torch.manual_seed(0)
    texts = set()
    for _ in range(200):
        gold = swap_entities(GOLDS, rate=0.5)[0]
        person, place = (gold.text[start:end] for start, end, _ in gold.entities)
        assert gold.text == f"{person}去{place}玩吧"
        assert [gold.text[start:end] for start, end in gold.missing] == ["玩吧"]
        texts.add(gold.text[:-2])
    assert texts == {"李雷去沪", "李雷去哈尔滨", "韩梅梅去沪", "韩梅梅去哈尔滨"}


def test_a_rate_of_zero_changes_nothing():
    assert swap_entities(GOLDS, rate=0.0) == GOLDS

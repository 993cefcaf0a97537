import random

import pytest
import spacy

from spacy_zh_attn_ner.doc.tokenizer import CharTokenizer, texts_of


@pytest.mark.parametrize("alphabet", ["北京ab1😀。", "北a \n\t\u3000\xa0\x1f\ufeff", "北 "])
def test_tokens_equal_those_of_the_stock_tokenizer(alphabet):
    stock = spacy.blank("zh").tokenizer
    ours = CharTokenizer(stock.vocab)
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(alphabet, k=rng.randrange(12)))
        assert [(t.text, t.whitespace_) for t in ours(text)] == [
            (t.text, t.whitespace_) for t in stock(text)
        ]


def test_a_lone_surrogate_is_refused_and_harms_nothing(nlp):
    with pytest.raises(UnicodeEncodeError, match="surrogate"):
        nlp("北京\ud83d")
    assert nlp("我在北京").ents


def test_characters_that_another_vocab_or_a_closed_memory_zone_knew_are_read_anew():
    for nlp in (spacy.blank("zh"), spacy.blank("zh")):
        tokenizer = CharTokenizer(nlp.vocab)
        for _ in range(2):
            with nlp.memory_zone():
                docs = [tokenizer("鑫X  森") for _ in range(2)]
                assert texts_of(docs) == [doc.text for doc in docs] == ["鑫X  森"] * 2

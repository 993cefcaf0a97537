import random

import pytest
import spacy

from spacy_zh_attn_ner.doc.tokenizer import CharTokenizer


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

import numpy as np
import pytest

from spacy_zh_attn_ner.features.featurizer import Featurizer
from spacy_zh_attn_ner.features.folding import ready_folding, to_codes
from spacy_zh_attn_ner.features.pretrained import Vectors
from spacy_zh_attn_ner.features.segmenters import Jieba
from spacy_zh_attn_ner.features.words import WordIndex, hash_words


@pytest.mark.parametrize("size", range(12))
def test_an_index_gives_the_first_row_of_a_hash_and_else_zero(size):
    known = np.sort(np.random.default_rng(size).integers(-5, 5, size))
    index, asked = WordIndex(known, np.arange(1, size + 1, dtype=np.int32)), np.arange(-6, 7)
    expected = [known.tolist().index(each) + 1 if each in known else 0 for each in asked]
    assert index.find(asked).tolist() == expected


def test_a_word_with_an_invisible_character_does_not_take_the_vector_of_the_plain_one():
    featurizer = Featurizer(Jieba(), ready_folding())
    featurizer.adopt_word_vectors(Vectors({"中\u200b": 0, "中": 1}, np.eye(2, dtype="f")), 2)
    assert featurizer.vector_words.find(hash_words(to_codes("中"), np.array([1]))).tolist() == [2]

import numpy as np
import pytest

from spacy_zh_attn_ner.features import words
from spacy_zh_attn_ner.features.featurizer import Featurizer
from spacy_zh_attn_ner.features.folding import default_folding, to_codes
from spacy_zh_attn_ner.features.packing import GAP, LATIN_GAP
from spacy_zh_attn_ner.features.segmenters import Jieba


@pytest.fixture
def featurizer():
    return Featurizer(Jieba(), default_folding())


def test_width_case_and_script_fold_one_character_to_one(featurizer):
    assert featurizer.pack(["臺灣大學ＡbC１！…İ㈱"]).text == "\n台湾大学abc1!…İ㈱\n"


def test_folding_twice_changes_nothing_more(featurizer):
    assert (featurizer.folding.table[featurizer.folding.table] == featurizer.folding.table).all()


def test_blanks_take_no_position_and_offsets_still_index_the_text(featurizer):
    texts = ["\ufeff 张\u200b伟👍🏻在", "", "iPhone 15\r\n，  好"]
    packed = featurizer.pack(texts)
    assert packed.text == "\n张伟在\n\niphone15\n\n,好\n"
    assert {packed.text[i]: packed.gaps[i] for i in np.flatnonzero(packed.gaps)} == {
        "在": GAP,
        "1": LATIN_GAP,
    }
    assert packed.text[slice(*packed.locate(0, 0, 5))] == "张伟"
    assert packed.text[slice(*packed.locate(2, 1, 9))] == "phone15"


def test_word_features(featurizer):
    featurizer.vector_words = words.WordIndex.build({"北京": 7, "京北": 8, "去": 9})
    ids = featurizer.ids(featurizer.pack(["我去 北京"]), ["place", "pos", "word_vector"])
    assert [words.PARTS_OF_SPEECH[i - 1] for i in ids["pos"][1:-1]] == ["r", "v", "ns", "ns"]
    assert ids["place"][1:-1].tolist() == [1, 1, 2, 5]
    assert ids["word_vector"][1:-1].tolist() == [0, 9, 7, 7]


def test_word_hashes_are_those_that_saved_models_hold():
    base, found = 0x9E3779B97F4A7C15, words.hash_words(to_codes("去北京𠮷"), np.array([1, 3]))
    expected = [sum(ord(c) * base**n for n, c in enumerate(w, 1)) % 2**64 for w in ("去", "北京𠮷")]
    assert found.view(np.uint64).tolist() == expected


def test_characters_keep_their_rows_as_more_are_learned(featurizer):
    featurizer.learn_chars(["北 京"])
    featurizer.learn_chars(["一京"])
    assert featurizer.chars.find(to_codes("京北一海𠮷")).tolist() == [1, 2, 3, 0, 0]


def test_a_bigram_is_a_character_and_the_next_within_a_clause(featurizer):
    featurizer.vector_words = words.WordIndex.build({"北京": 7, "京城": 8, "。北": 9})
    ids = featurizer.ids(featurizer.pack(["北京城。北", "京"]), ["bigram", "bigram_vector"])
    assert ids["bigram_vector"].tolist() == [0, 7, 8, 0, 0, 0, 0, 0, 0]
    assert ids["bigram"][4] == featurizer.ids(featurizer.pack(["。"]), ["bigram"])["bigram"][1]

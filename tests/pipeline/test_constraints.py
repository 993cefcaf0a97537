"""The settings that constrain entities, and the one that sets sentences."""

import random

import pytest
import spacy
from helpers import assert_same_answers, examples_of, fresh_nlp, names, network_of, spans, teach
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.boundaries import bracket_pairs, inside_latin_word


@pytest.fixture(scope="module")
def strict(model_path):
    settings = {
        "entity_patterns": [r"\d+元", r"[a-c]{2}\d"],
        "split_latin_words": False,
        "set_sentences": True,
    }
    return spacy.load(model_path, config={"components": {"zh_attn_ner": settings}})


def test_a_match_lies_in_one_entity_unless_a_preset_is_in_its_way(strict, nlp):
    text = "今天花了３５元"
    assert not nlp(text).ents
    assert any(start <= 4 and end == 7 for start, end, _ in spans(strict(text)))
    doc = strict.make_doc(text)
    doc.ents = [doc.char_span(5, 6, "DIGIT")]
    assert ("５", "DIGIT") in names(strict(doc))


@pytest.mark.parametrize("seed", range(10))
def test_any_text_keeps_to_the_constraints(strict, seed):
    rng = random.Random(seed)
    pieces = ["ab", "xbc", "7", "12", "元", " ", "😀", "。", "\n", "王建军", "在", "南京"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 25))) for _ in range(20)]
    for text, doc in zip(texts, strict.pipe(texts), strict=True):
        inside = inside_latin_word(text)
        assert not any(inside[start] or inside[end] for start, end, _ in spans(doc))
        assert all(0 <= ent._.confidence <= 1 for ent in doc.ents)
        for pattern in strict.get_pipe("zh_attn_ner").entity_patterns:
            for match in pattern.finditer(text):
                assert any(a <= match.start() and match.end() <= b for a, b, _ in spans(doc))
        assert "".join(sent.text_with_ws for sent in doc.sents) == text
        assert not any(token.is_sent_start for ent in doc.ents for token in ent[1:])


def test_sentences_take_their_closing_marks_and_blanks(strict):
    doc = strict(" 他说：“走吧！”😀 我读了《你好！世界》。\n\n  没有句号")
    assert [sent.text_with_ws for sent in doc.sents] == [
        " 他说：“走吧！”😀 ",
        "我读了《你好！世界》。\n\n  ",
        "没有句号",
    ]


def test_boundaries_that_are_set_stay(strict):
    doc = Doc(strict.vocab, list("好。好好。好"), [False] * 6)
    doc[2].is_sent_start, doc[3].is_sent_start = False, True
    assert [sent.text for sent in strict(doc).sents] == ["好。好", "好。", "好"]


def taught(corpus):
    nlp = fresh_nlp(corpus)
    return teach(nlp, examples_of(nlp, corpus))


def test_entities_cut_words_and_brackets_only_if_the_data_does(tmp_path):
    corpus = [("买iPhonePro", [(1, 7, "X")]), ("见（青禾）了", [(1, 4, "X")])]
    taught(corpus).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert [(doc.text, spans(doc)) for doc in nlp.pipe(text for text, _ in corpus)] == corpus
    edges = nlp.get_pipe("zh_attn_ner").scheme.edges
    edges.whole_words, edges.whole_pairs = 10 * edges.cut_words, 10 * edges.cut_pairs
    assert not {"iPhone", "（青禾"} & {ent.text for text, _ in corpus for ent in nlp(text).ents}


def test_no_entity_holds_half_a_pair_whatever_the_scores():
    nlp, rng = fresh_nlp(), random.Random(0)
    network_of(nlp).emit.bias.data[1:] = 1.0
    texts = ["".join(rng.choices("（）《》“”李雷上海 \n", k=30)) for _ in range(50)]
    docs = list(nlp.pipe(texts))
    assert any("（" in ent.text for doc in docs for ent in doc.ents)
    assert_same_answers(docs, map(nlp, texts))
    for text, doc in zip(texts, docs, strict=True):
        for opening, closing in bracket_pairs(text):
            assert all((a <= opening < b) == (a <= closing < b) for a, b, _ in spans(doc))


def test_a_shipped_config_sets_sentences(nlp):
    assert [sent.text for sent in nlp("王建军来了。李娜呢？").sents] == ["王建军来了。", "李娜呢？"]

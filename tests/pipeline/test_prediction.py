import json
import random
from itertools import product

import pytest
import spacy
from helpers import (
    ROOT,
    assert_same_answers,
    confidences,
    examples_of,
    fresh_nlp,
    names,
    python,
    spans,
    teach,
)
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.pipeline import recognizer

LINES = (ROOT / "assets/sample/test.jsonl").read_text(encoding="utf-8").splitlines()
TEXTS = [json.loads(line)["text"] for line in LINES]
TRAINING_TEXT = (ROOT / "assets/sample/train.jsonl").read_text(encoding="utf-8")


def test_the_sample_model_finds_plain_unseen_names(nlp):
    people = ["王建军", "刘晓东", "陈志明", "李春梅", "吴静"]
    places = ["孝感", "滁州", "菏泽", "铜陵", "荆门", "许昌", "咸宁", "驻马店市", "新化县"]
    assert not any(name in TRAINING_TEXT for name in people + places)
    cases = list(product(["{}昨天去了{}。", "我和{}在{}吃饭"], people, places))
    docs = nlp.pipe(frame.format(person, place) for frame, person, place in cases)
    found = [names(doc) for doc in docs]
    assert all((person, "PER") in ents for (_, person, _), ents in zip(cases, found, strict=True))
    hits = sum((place, "LOC") in ents for (*_, place), ents in zip(cases, found, strict=True))
    assert hits > 0.7 * len(cases)


def test_whitespace_stays_in_the_text_and_out_of_the_entities(nlp):
    doc = nlp(" 张伟 在\n上海")
    assert doc.text == " 张伟 在\n上海"
    assert spans(doc) == [(1, 3, "PER"), (6, 8, "LOC")]


def test_an_entity_may_hold_spaces(nlp):
    assert names(nlp("我买了iPhone 15 Pro")) == [("iPhone 15 Pro", "PRODUCT")]


@pytest.mark.parametrize(
    "blank", [" ", "\u3000\u3000", "😀", "❤️", "👨‍👩‍👧", "\ufeff", "\u200b", "\t"]
)
def test_a_blank_before_a_name_does_not_hide_it(nlp, blank):
    for text in TEXTS:
        plain, led = nlp(text), nlp(blank + text)
        assert (names(led), confidences(led)) == (names(plain), confidences(plain))
    doc = nlp(f"昨天{blank}王建军去了{blank}南京{blank}")
    assert names(doc) == [("王建军", "PER"), ("南京", "LOC")]


@pytest.mark.parametrize(
    ("text", "twin"),
    [("臺灣大學在臺北", "台湾大学在台北"), ("我买了ＩＰＨＯＮＥ　１５！", "我买了iPhone 15!")],
)
def test_script_width_and_case_change_nothing(nlp, text, twin):
    doc = nlp(text)
    assert doc.text == text and doc.ents
    assert_same_answers([doc], [nlp(twin)])


@pytest.mark.parametrize("texts", [["", " ", "京", "北京很大"], ["", ""], ["😀", "\n"], []])
def test_every_doc_comes_back_in_order(nlp, texts):
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert all(token.ent_iob_ for doc in docs for token in doc)
    assert_same_answers(docs, map(nlp, texts))


def test_a_batch_changes_no_answer(nlp, monkeypatch):
    monkeypatch.setattr(recognizer, "MAX_BATCH_TOKENS", 300)
    texts = ["张伟在上海", "他们都说好" * 100, *TEXTS]
    assert_same_answers(nlp.pipe(texts), map(nlp, texts))


def test_any_text_gives_clean_entities_whatever_its_batch(nlp):
    rng = random.Random(0)
    parts = [
        "张伟",
        "北京",
        "在",
        "Pro",
        " ",
        "\r\n",
        "\0",
        "\ufeff",
        "😀",
        "。",
        "《",
        "𠮷",
        "\x85",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(200)]
    docs = list(nlp.pipe(texts))
    assert [doc.text for doc in docs] == texts
    assert_same_answers(docs, map(nlp, texts))
    found = [ent.text for doc in docs for ent in doc.ents]
    assert found and all(text == text.strip(" \0\ufeff😀") for text in found)
    assert all(len(text.splitlines()) == 1 for text in found)


@pytest.mark.parametrize("separator", ["", "\n", " "])
def test_a_long_text_gives_what_its_sentences_give_apart(nlp, separator):
    sentences = [text for text in TEXTS if text.endswith("。")] * 20
    apart = [name for doc in nlp.pipe(sentences) for name in names(doc)]
    assert names(nlp(separator.join(sentences))) == apart


def test_no_seam_cuts_a_name_in_text_without_punctuation(nlp):
    # A period of 11 is prime to the windows' stride, so the name lies across every kind of seam.
    text = "今天我们一起去了哈尔滨" * 455
    assert spans(nlp(text)) == [(end - 3, end, "LOC") for end in range(11, len(text) + 1, 11)]


def test_an_entity_may_hold_a_sentence_mark():
    corpus = [("他在Yahoo!奇摩上班", [(2, 10, "ORG")])]
    nlp = fresh_nlp(corpus)
    assert spans(teach(nlp, examples_of(nlp, corpus))(corpus[0][0])) == corpus[0][1]


def test_entities_fall_on_the_edges_of_words(nlp):
    for words in (
        ["他", "去", "南京", "市长", "江大桥"],
        ["我在北", "京工作"],
        ["\ufeff张伟", "说"],
    ):
        doc = nlp(Doc(nlp.vocab, words=words, spaces=[False] * len(words)))
        assert [token.text for token in doc] == words
        assert all(0 < value <= 1 for value in confidences(doc))
    assert names(doc) == [("\ufeff张伟", "PER")]


def test_it_joins_a_trained_word_pipeline(nlp):
    words = pytest.importorskip("zh_core_web_sm").load(exclude=["ner"])
    words.add_pipe("zh_attn_ner", source=nlp)
    doc = words("王建军昨天去了南京。")
    assert names(doc) == [("王建军", "PER"), ("南京", "LOC")]
    assert len(doc) < len(doc.text) and doc.has_annotation("DEP")


@pytest.mark.parametrize("overwrite", [False, True])
def test_preset_entities_stay_unless_overwriting_is_on(model_path, overwrite):
    settings = {"components.zh_attn_ner.overwrite_ents": overwrite}
    nlp = spacy.load(model_path, config=settings)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    patterns = [("北京", "CITY", "bj"), ("昨天", "DATE", "day")]
    ruler.add_patterns([{"pattern": p, "label": label, "id": id} for p, label, id in patterns])
    doc = nlp("王建军昨天考上了北京大学")
    found = {ent.text: (ent.label_, ent.id_, ent._.confidence is not None) for ent in doc.ents}
    assert found["王建军"] == ("PER", "", True)
    assert found["昨天"] == ("DATE", "day", False)
    if overwrite:
        assert found["北京大学"] == ("ORG", "", True)
    else:
        assert found["北京"] == ("CITY", "bj", False)


def test_no_entity_runs_over_a_preset_emoji():
    text = "我考上了北京🌸大学"
    corpus = [(text, [(4, 9, "ORG")])]
    nlp = fresh_nlp(corpus)
    teach(nlp, examples_of(nlp, corpus))
    assert names(nlp(text)) == [("北京🌸大学", "ORG")]
    doc = nlp.make_doc(text)
    doc.ents = [Span(doc, 6, 7, "EMOJI")]
    assert ("🌸", "EMOJI") in names(nlp(doc))


@pytest.mark.slow
def test_the_longest_text_takes_under_two_gibibytes(model_path):
    pytest.importorskip("resource")
    program = """
import resource, sys, spacy
nlp = spacy.load(sys.argv[1])
doc = nlp("今天我们去了哈尔滨玩" * (nlp.max_length // 10))
unit = 1 if sys.platform == "darwin" else 1024
print(len(doc.ents), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""
    entities, peak = map(int, python("-c", program, model_path).stdout.split())
    assert entities == 100_000 and peak < 2 * 2**30


def test_blocked_tokens_and_knowledge_base_ids_stay(nlp):
    doc = nlp.make_doc("王建军昨天去了南京")
    doc.set_ents([Span(doc, 7, 9, "CITY", kb_id="Q1")], blocked=[doc[:3]], default="missing")
    assert [(ent.text, ent.kb_id_) for ent in nlp(doc).ents] == [("南京", "Q1")]
    assert (doc[0].ent_iob_, doc[0].ent_type_) == ("B", "")


def test_a_threshold_set_at_load_only_removes_entities(nlp, model_path):
    strict = spacy.load(model_path, config={"components": {"zh_attn_ner": {"threshold": 0.9}}})
    found = [(e.text, e._.confidence) for doc in nlp.pipe(TEXTS) for e in doc.ents]
    kept = [(e.text, e._.confidence) for doc in strict.pipe(TEXTS) for e in doc.ents]
    assert 0 < len(kept) < len(found)
    assert kept == [entity for entity in found if entity[1] >= 0.9]


def test_a_threshold_out_of_range_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        spacy.blank("zh").add_pipe("zh_attn_ner", config={"threshold": 90})


def test_an_unbuilt_model_says_what_to_do():
    nlp = spacy.blank("zh")
    nlp.add_pipe("zh_attn_ner")
    with pytest.raises(ValueError, match="initialize"):
        nlp("北京")

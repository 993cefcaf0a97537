import pickle

import pytest
import spacy

BRANDS = ["京东", "滴滴", "小米", "苹果", "美的", "TCL(中国)", "Mate 60", "AI", "小米之家"]


def with_dictionary(nlp, patterns=BRANDS, **position):
    nlp.add_pipe("zh_attn_ner_dictionary", **position).add_patterns(patterns)
    return nlp


@pytest.fixture(scope="module")
def alone():
    return with_dictionary(spacy.blank("zh"))


def listed(doc):
    return [ent.text for ent in doc.ents if ent.label_ == "NAME"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("京东到家很快", ["京东"]),
        ("小米手机", ["小米"]),
        ("蘋果公司和美的空调", ["蘋果", "美的"]),
        ("ｔｃｌ（中國）", ["ｔｃｌ（中國）"]),
        ("MATE60，mate  60😀AI", ["MATE60", "mate  60", "AI"]),
        ("去小米之家", ["小米之家"]),
        ("北 京东 城", ["京东"]),
        ("北京东城的点点滴滴，小米粥，完美的苹果树", []),
        ("Taiwan Mate 600 大小 米", []),
        ("", []),
    ],
)
def test_a_name_is_found_in_any_form_but_not_inside_a_word(alone, text, found):
    assert listed(alone(text)) == found
    assert [listed(doc) for doc in alone.pipe(["京", text, "东"])] == [[], found, []]


def test_it_is_saved_and_pickled_with_ids_and_token_patterns(tmp_path):
    tokens = {"pattern": [{"TEXT": "第"}, {"IS_DIGIT": True}], "label": "RANK"}
    nlp = with_dictionary(
        spacy.blank("zh"), [{"pattern": "华为", "label": "ORG", "id": 12}, tokens]
    )
    nlp("华为")
    nlp.to_disk(tmp_path)
    for each in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        found = [(ent.text, ent.label_, ent.id_) for ent in each("华为第1，第23").ents]
        assert found == [("华为", "ORG", "12"), ("第1", "RANK", "")]


def test_an_entity_that_is_there_already_stays(alone):
    doc = alone.make_doc("小米手机和京东")
    doc.ents = [doc.char_span(0, 4, "PRODUCT")]
    assert [ent.text for ent in alone(doc).ents] == ["小米手机", "京东"]


@pytest.mark.parametrize("position", [{"first": True}, {}])
def test_matches_get_a_sentiment_wherever_the_component_stands(position):
    nlp = with_dictionary(spacy.load("spacy_zh_attn_ner"), **position)
    doc = nlp("小米的售后太差了，我在北京投诉过。")
    found = [(ent.text, ent.label_, ent._.confidence is None) for ent in doc.ents]
    assert found == [("小米", "NAME", True), ("北京", "LOC", False)]
    assert doc.ents[0]._.sentiment == "negative"
    assert "小米" in [entity["text"] for entity in doc._.core_entities]
    doc = nlp("记者王小米报道")
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("王小米", "PER")]
    assert not any(key == "zh_attn_ner_listed" for key in doc.user_data)

"""Sentiment from an encoder of its own, which reads the text with its names masked."""

import pytest
from helpers import SENTIMENT_CORPUS, example_of, examples_of, sentiment_examples, teach
from models import MODEL, build
from thinc.api import Adam

from spacy_zh_attn_ner.doc.gold import Gold
from spacy_zh_attn_ner.model.masking import mask_names


@pytest.fixture(scope="module")
def masked():
    nlp = build("ready", None)
    return teach(nlp, examples_of(nlp) + sentiment_examples(nlp), 80)


def scores_of(nlp, text, start, end, label):
    doc = nlp.make_doc(text)
    doc.ents = [doc.char_span(start, end, label)]
    return next(ent for ent in nlp(doc).ents if ent.start_char == start)._.sentiment_scores


def test_masking_moves_no_offset_and_keeps_only_the_sentences_that_are_needed():
    text = "天气好。李雷!!说屏幕差\n王芳来了"
    assert mask_names(text, [(4, 8), (13, 15)], [(9, 11)]) == "\0\0\0\0某\0\0\0说屏幕差\n\0\0\0\0"
    assert mask_names(text, [(4, 8)], []) == ""


@pytest.mark.parametrize("label", ["PER", "LOC"])
def test_the_scores_are_the_same_whatever_the_name(masked, label):
    names = "李雷", "王", "Acme Inc!", "太差"
    first, *others = (scores_of(masked, f"{name}很好", 0, len(name), label) for name in names)
    assert first["good"] > 0.5 and others == [first] * 3


def test_a_users_own_label_is_masked_where_it_holds_a_name_and_visible_elsewhere(masked):
    as_name = scores_of(masked, "李雷很好", 0, 2, "PER")
    assert scores_of(masked, "李雷很好", 0, 2, "BRAND") == as_name
    visible, hidden = (scores_of(masked, "今天天气很好", 2, 4, label) for label in ("PART", "PER"))
    assert visible != hidden


def test_a_value_has_no_sentiment_and_is_no_core_entity(masked):
    doc = masked.make_doc("今天" + SENTIMENT_CORPUS[0][0])
    doc.ents = [doc.char_span(0, 2, "DATE")]
    assert [ent._.sentiment is None for ent in masked(doc).ents] == [True, False, False]
    assert {entity["text"] for entity in doc._.core_entities} == {"李雷", "王芳"}


@pytest.mark.parametrize("name", ["ready", "default"])
def test_a_teachers_probabilities_are_learned_as_they_are(name):
    nlp, soft = build(name, None), {"good": 0.7, "bad": 0.3}
    texts = {"屏幕还行": ("good", soft), "屏幕太差": ("bad", {"bad": 1.0})}
    golds = [Gold(t, [], [], {(0, 2): a}, None, None, {(0, 2): b}) for t, (a, b) in texts.items()]
    optimizer = Adam(0.01, use_averages=False)
    for gold in golds * 40:  # Apart, or they would be joined.
        teach(nlp, [example_of(nlp, gold)], 1, optimizer)
    (scores,) = nlp.get_pipe("zh_attn_ner").classify_spans([nlp.make_doc("屏幕还行")], [[(0, 2)]])
    assert scores[0, 2] == pytest.approx(soft, abs=0.1)


def test_it_cannot_be_wider_than_the_vectors_that_it_borrows():
    with pytest.raises(ValueError, match="sentiment_encoder's word_width must be from 1 to 8"):
        build("ready", None, **{f"{MODEL}.embed.word_width": 8})

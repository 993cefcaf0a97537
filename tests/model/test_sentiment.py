"""Sentiment, by the span head and by joint tags. The contract test runs it on every model."""

from itertools import product

import numpy as np
import pytest
import spacy
import torch
from helpers import (
    SENTIMENT_CORPUS,
    TINY_CORPUS,
    assert_same_answers,
    examples_of,
    network_of,
    sentiment_examples,
    sentiment_spans,
    spans,
    teach,
)
from models import build, configure
from spacy.tokens import DocBin, Span
from spacy.training import Example
from spacy.util import load_model_from_config

from spacy_zh_attn_ner.cli.project.usage import usage
from spacy_zh_attn_ner.doc.extensions import GOLD_CORE_KEY, set_value
from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.evaluation.report.comparison import Comparison
from spacy_zh_attn_ner.evaluation.report.page import render
from spacy_zh_attn_ner.model import sentiment, tags
from spacy_zh_attn_ner.nn.span_head import CLAUSES, NGRAM_GAIN, NGRAM_ROWS, REACH, SLOPES
from spacy_zh_attn_ner.training.corpus import make_corpus
from spacy_zh_attn_ner.util.errors import SetupError

both_ways = pytest.mark.parametrize("name", ["default", "joint_tags"])


def moods(doc):
    return [(ent.text, ent._.sentiment) for ent in doc.ents]


def test_two_entities_of_one_sentence_are_told_apart(nlp):
    assert moods(nlp("华为很好，苹果太差")) == [("华为", "positive"), ("苹果", "negative")]
    doc = nlp("华为太差，苹果很好")
    assert moods(doc) == [("华为", "negative"), ("苹果", "positive")]
    scores = doc.ents[0]._.sentiment_scores
    assert scores.keys() == {"positive", "negative", "neutral"}
    assert sum(scores.values()) == pytest.approx(1) and scores["negative"] > 0.5


def test_preset_entities_are_judged_whatever_their_label(own_nlp):
    patterns = [{"label": "菜", "pattern": name} for name in ("米线", "烤鸭", "🌸")]
    own_nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    assert moods(own_nlp("米线很好，烤鸭太差")) == [("米线", "positive"), ("烤鸭", "negative")]
    for text in ("🌸", "好\n🌸\n", "好🌸"):
        assert_same_answers([next(own_nlp.pipe([text, "", ""]))], [own_nlp(text)])
        assert sum(own_nlp(text).ents[-1]._.sentiment_scores.values()) == pytest.approx(1)


def test_the_head_equals_a_plain_loop(nlp):
    pipe, text = nlp.get_pipe("zh_attn_ner"), "好。" + "甲乙，" * 40 + "华为很好，是吧。差"
    scores, (first, last) = pipe.predict([nlp.make_doc(text)]), (122, 123)
    head, states = scores.head, scores.states[1:]
    around = [(0, t, first - t, text[t:first].count("，")) for t in range(first - REACH, first + 1)]
    around += [(1, t, t - last, text[last:t].count("，")) for t in range(last, len(text) - 1)]
    values = torch.stack(
        [states[t] + head.clause[CLAUSES * side + min(n, CLAUSES - 1)] for side, t, _, n in around]
    )
    ends, distances = torch.cat([states[first], states[last]]), torch.tensor([a[2] for a in around])
    parts = [ends, values.amax(dim=0)]
    for query, slope in zip(head.query(ends).chunk(len(SLOPES)), SLOPES, strict=True):
        parts.append((values @ query / head.width**0.5 - slope * distances).softmax(0) @ values)
    attended = head.classify(head.hidden(torch.cat(parts)).tanh())
    stream, weights = scores.batch.packed, [0.5 ** min(n, CLAUSES - 1) for *_, n in around]
    ngram_logits = sum(
        weight * head.ngrams[int(grams[1 + t]) % NGRAM_ROWS]
        for (_, t, _, _), weight in zip(around, weights, strict=True)
        for grams in (stream.codes, stream.bigrams())
    )
    assert ngram_logits.abs().max() > 0.01
    expected = torch.stack([attended, NGRAM_GAIN * ngram_logits / np.linalg.norm(weights)])
    found = sentiment.span_logits(scores, pipe.scheme, [[(first, last + 1)]])[0]
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    (verdict,) = sentiment.predict_sentiment(scores, pipe.scheme, [[(first, last + 1)]])[0].values()
    assert list(verdict.values()) == pytest.approx(expected.mean(0).softmax(0).tolist(), abs=1e-4)


def test_joint_tags_give_the_brute_force_confidence_and_sentiment():
    nlp = build("joint_tags", None)
    pipe = teach(nlp, sentiment_examples(nlp), 25).get_pipe("zh_attn_ner")
    doc = nlp("李雷好")
    scores = pipe.predict([doc])
    emissions, moves = scores.emissions.numpy(), scores.transitions.numpy()
    paths = np.array([(0, *path, 0) for path in product(range(pipe.scheme.n_tags), repeat=3)])
    weights = np.exp(emissions[range(5), paths].sum(1) + moves[paths[:, :-1], paths[:, 1:]].sum(1))
    begin, inside, end, single = tags.by_role(pipe.scheme.n_tags)

    def weight(*starts):
        return weights[(paths[:, 1 : 1 + len(starts)] == starts).all(axis=1)].sum()

    (ent,) = doc.ents
    assert (ent.text, ent.label_) == ("李雷", "PER")
    marginal = (
        sum(weight(begin[k], end[k]) for k in pipe.scheme.types_of("PER", None)) / weights.sum()
    )
    assert ent._.confidence == pytest.approx(marginal, abs=1e-4)
    for roles in ([single], [begin, end], [begin, inside, end]):
        by_mood = [
            sum(
                weight(*(role[k] for role in roles), 0, *[0] * (3 - len(roles))) for k in set(kinds)
            )
            for kinds in pipe.scheme.types_by_sentiment()
        ]
        (verdict,) = sentiment.predict_sentiment(scores, pipe.scheme, [[(0, len(roles))]])[
            0
        ].values()
        assert list(verdict.values()) == pytest.approx(np.divide(by_mood, sum(by_mood)), abs=1e-4)


@both_ways
def test_a_plain_model_learns_sentiment_later_and_keeps_its_spans(name, tmp_path):
    nlp = build(name, None)
    teach(nlp, examples_of(nlp), 60).update(sentiment_examples(nlp), sgd=False)
    assert spans(nlp(TINY_CORPUS[0][0])) == TINY_CORPUS[0][1]
    corpus = [*SENTIMENT_CORPUS, ("腾讯一般", [(0, 2, "ORG", "so-so")])]
    teach(nlp, sentiment_examples(nlp, corpus), 100).to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("zh_attn_ner").sentiments == ("good", "坏", "so-so")
    assert [(text, sentiment_spans(loaded(text))) for text, _ in corpus] == corpus


@both_ways
def test_an_entity_without_a_sentiment_teaches_only_its_span(name):
    nlp = build(name, None)
    unjudged = examples_of(nlp, [("上海很好", [(0, 2, "LOC")]), ("上海太差", [(0, 2, "LOC")])])
    judged = sentiment_examples(nlp, [SENTIMENT_CORPUS[3], ("上海太差", [(0, 2, "LOC", "坏")])])
    teach(nlp, judged + unjudged * 4, 80)
    assert [nlp(text).ents[0]._.sentiment for text in ("上海很好", "上海太差")] == ["good", "坏"]


@both_ways
def test_a_target_teaches_its_sentiment_and_no_label(name):
    nlp, targets = build(name, None), []
    for text, polarity in [("股价很好", "good"), ("股价太差", "坏")]:
        targets.append(Example(nlp.make_doc(text), nlp.make_doc(text)))
        set_value("sentiment", targets[-1].reference[:2], polarity)
    teach(nlp, examples_of(nlp) + targets, 60)
    assert nlp.get_pipe("zh_attn_ner").labels == ("LOC", "PER")
    assert nlp.evaluate(targets)["sentiment_f"] == 1
    assert (network_of(nlp).head is None) == (name == "joint_tags")


def test_targets_alone_train_a_head_that_needs_a_ruler_and_are_refused_by_joint_tags(capsys):
    (target,) = examples_of(spacy.blank("zh"), [("阿里巴巴很好", None)])
    set_value("sentiment", target.reference[:4], "good")
    with pytest.raises(SetupError, match="Joint tags need labelled"):
        load_model_from_config(configure("joint_tags", None), auto_fill=True).initialize(
            lambda: [target]
        )
    nlp = load_model_from_config(configure("default", None), auto_fill=True)
    nlp.initialize(lambda: [target])
    exec(usage("", nlp.meta).replace('spacy.load("")', "nlp"), {"nlp": nlp})
    assert capsys.readouterr().out == "阿里巴巴 ORG None good\n"
    page = render(
        "", nlp.evaluate([target]), [Comparison.of(target.predicted, read_gold(target))], None
    )
    assert "Sentiment of gold spans" in page and "Worst errors" not in page


def test_a_core_entitys_sentiment_goes_to_its_mentions_that_have_none():
    (example,) = examples_of(spacy.blank("zh"), TINY_CORPUS[:1])
    example.reference.user_data[GOLD_CORE_KEY] = [{"text": "上海", "sentiment": "good"}]
    assert read_gold(example).sentiments == {(3, 5): "good"}


def test_a_stale_gold_sentiment_is_not_taught():
    (example,) = sentiment_examples(spacy.blank("zh"), SENTIMENT_CORPUS[:1])
    example.reference.ents = [Span(example.reference, 0, 2, "ORG")]
    assert read_gold(example).sentiments == {}


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({}, [40]),
        ({"max_length": 25}, [20, 20]),
        ({"max_length": 3}, [10] * 4),
        ({"gold_preproc": True}, [10] * 4),
    ],
)
def test_gold_sentiment_survives_the_reader_and_its_splitting(settings, lengths, tmp_path):
    nlp, (text, ents) = spacy.blank("zh"), SENTIMENT_CORPUS[0]
    ents = [(a + 10 * n, b + 10 * n, *rest) for n in range(4) for a, b, *rest in ents]
    doc = sentiment_examples(nlp, [(f"{text}。" * 4, ents)])[0].reference
    doc.user_data[GOLD_CORE_KEY] = [{"text": "李雷"}]
    nlp.add_pipe("sentencizer")(doc)
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "corpus.spacy")
    golds = list(map(read_gold, make_corpus(tmp_path / "corpus.spacy", **settings)(nlp)))
    assert [len(gold.text) for gold in golds] == lengths
    found = [
        (gold.text[a:b], sentiment)
        for gold in golds
        for (a, b), sentiment in gold.sentiments.items()
    ]
    assert found == [("李雷", "good"), ("王芳", "坏")] * 4
    assert [gold.core for gold in golds] == [[("李雷", None)], *[None] * (len(golds) - 1)]


@pytest.mark.parametrize("mark", ["。", "，"])
def test_a_huge_text_is_cut_by_default_and_loses_nothing(mark, tmp_path):
    nlp, count = spacy.blank("zh"), 1500
    ents = [(7 * n, 7 * n + 3, "PER") for n in range(count)]
    (example,) = examples_of(nlp, [(f"韩梅梅去上海{mark}" * count, ents)])
    example.reference.user_data[GOLD_CORE_KEY] = [{"text": "韩梅梅", "sentiment": "good"}]
    DocBin(docs=[example.reference], store_user_data=True).to_disk(tmp_path / "corpus.spacy")
    golds = list(map(read_gold, make_corpus(tmp_path / "corpus.spacy")(nlp)))
    assert len(golds) == 3 and "".join(gold.text for gold in golds) == example.text
    found = [(g.text[a:b], g.sentiments[a, b]) for g in golds for a, b, _ in g.entities]
    assert found == [("韩梅梅", "good")] * count and golds[0].core == [("韩梅梅", "good")]


def test_sentiment_is_in_the_training_table_and_helps_choose_the_model(project, nlp):
    assert "SENTIMENT_F" in project[1] and "CORE_TOTAL" not in project[1]
    assert "Sentiment of gold spans, macro F1" in project[1]
    weights = nlp.config["training"]["score_weights"]
    assert weights["sentiment_f"] == weights["ents_f"] == 0.5

import csv
import json

import pytest
import spacy
from helpers import example_of, names, teach
from spacy.tokens import DocBin
from spacy.training import Example
from thinc.api import fix_random_seed
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.distill.gold import GoldSummary
from spacy_zh_attn_ner.doc.gold import Gold, as_entity, read_gold
from spacy_zh_attn_ner.training.calibration import calibrate_saved
from spacy_zh_attn_ner.training.corpus import make_corpus
from spacy_zh_attn_ner.training.swapping import swap_names
from spacy_zh_attn_ner.training.teacher import with_answers

GOLDS = [
    Gold(
        "😀北京大学图书馆很好",
        [(1, 8, "FAC")],
        [],
        {(1, 8): "positive", (1, 5): "neutral"},
        inner=[(1, 5, "ORG"), (1, 3, "LOC")],
    ),
    Gold("我在上海银行", [(2, 6, "ORG")], [], {(2, 6): "neutral"}, inner=[(2, 4, "LOC")]),
    Gold("去北京看李雷", [(1, 3, "LOC"), (4, 6, "PER")], [], inner=[]),
]
DEEP = GOLDS[0]


def trained(golds, **config):
    fix_random_seed(0)
    nlp = spacy.blank("zh")
    nlp.add_pipe("zh_attn_ner", config={"swap_rate": 0.0} | config)
    examples = [example_of(nlp, gold) for gold in golds]
    nlp.initialize(lambda: examples)
    return teach(nlp, examples, 60)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    trained(GOLDS).to_disk(folder := tmp_path_factory.mktemp("nested") / "model")
    return folder


@pytest.fixture
def nested(saved):
    return spacy.load(saved)


def group(doc):
    return list(map(as_entity, doc.spans["sc"]))


def test_it_finds_every_depth_with_confidence_and_sentiment(nested):
    for gold, doc in zip(GOLDS, nested.pipe(gold.text for gold in GOLDS), strict=True):
        assert list(map(as_entity, doc.ents)) == gold.entities
        assert group(doc) == group(nested(gold.text)) == gold.all_entities
        for span in doc.spans["sc"]:
            assert 0.5 < span._.confidence <= 1
            assert span._.sentiment == gold.sentiments.get(as_entity(span)[:2], span._.sentiment)
            assert span._.sentiment
    assert group(nested("")) == []


def test_joint_tags_nest_too():
    nlp = trained(GOLDS, model={"sentiment": "joint"})
    assert group(nlp(DEEP.text)) == DEEP.all_entities


def test_a_second_pass_changes_nothing(nested):
    assert group(nested(nested(DEEP.text))) == DEEP.all_entities


def test_an_entity_whose_parent_is_under_the_threshold_is_outermost(nested):
    pipe = nested.get_pipe("zh_attn_ner")
    pipe.scheme.scalings, pipe.threshold = {"FAC": lambda marginal: 0.1}, 0.5
    doc = nested(DEEP.text)
    assert (names(doc), group(doc)) == ([("北京大学", "ORG")], DEEP.inner)


def test_stray_overlaps_leave_the_model_flat():
    nlp = trained(GOLDS[1:])
    doc = nlp(GOLDS[1].text)
    assert (names(doc), dict(doc.spans)) == ([("上海银行", "ORG")], {})
    assert nlp.get_pipe("zh_attn_ner").shim.network.inner is None


def test_scores_cover_all_spans_and_the_inner_ones(nested):
    golds = [DEEP._replace(inner=DEEP.inner[:1]), *GOLDS[1:]]
    scores = nested.evaluate([example_of(nested, gold) for gold in golds])
    assert (scores["ents_f"], scores["spans_sc_r"], scores["spans_inner_r"]) == (1, 1, 1)
    assert scores["spans_sc_p"] == pytest.approx(6 / 7)
    assert scores["spans_inner_p"] == pytest.approx(2 / 3)
    flat = nested.evaluate([example_of(nested, gold._replace(inner=None)) for gold in GOLDS])
    assert (flat["ents_f"], flat.get("spans_sc_f")) == (1, None)


def test_inner_entities_are_calibrated_apart(nested, tmp_path):
    nested.to_disk(tmp_path)
    wrong = DEEP._replace(inner=[])
    calibrate_saved(tmp_path, lambda nlp: [example_of(nlp, wrong)] * 30)
    doc = spacy.load(tmp_path)(DEEP.text)
    outer, *inner = (span._.confidence for span in doc.spans["sc"])
    assert outer > 0.9 > 0.5 > max(inner)


def test_the_commands_cover_them(nested, saved, tmp_path):
    def run(command, source, target, *options):
        arguments = [command, str(saved), str(tmp_path / source), str(tmp_path / target), *options]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        return tmp_path / target

    (tmp_path / "in.txt").write_text(DEEP.text, "utf-8")
    ents = json.loads(run("annotate", "in.txt", "out.jsonl").read_bytes())["ents"]
    found = [(ent["text"], ent.get("inner")) for ent in ents]
    assert found == [("北京大学图书馆", None), ("北京大学", True), ("北京", True)]
    doccano = json.loads(run("annotate", "in.txt", "d.jsonl", "--format", "doccano").read_bytes())
    assert doccano["label"] == [[2, 9, "FAC"], [2, 6, "ORG"], [2, 4, "LOC"]]
    (row,) = csv.DictReader(run("annotate", "in.txt", "o.csv").read_text("utf-8-sig").splitlines())
    assert "北京大学 (ORG" in row["entities"]
    (doc,) = DocBin().from_disk(run("annotate", "in.txt", "out.spacy")).get_docs(nested.vocab)
    assert (len(doc.ents), group(doc)) == (1, DEEP.all_entities)
    wrong = example_of(nested, DEEP._replace(inner=DEEP.inner[:1])).reference
    DocBin(docs=[wrong]).to_disk(tmp_path / "dev.spacy")
    page = run("report", "dev.spacy", "report.html").read_text("utf-8")
    assert "F1, inner entities alone" in page
    assert page.count('class="entities"') == 2 + 3  # A line for each depth, gold and predicted.


def test_swapping_keeps_the_entities_nested():
    gold = swap_names(DEEP, {"LOC": ["哈尔滨"], "ORG": ["清华"]}, rate=1)
    texts = [gold.text[start:end] for start, end, _ in gold.all_entities]
    assert texts == ["哈尔滨大学图书馆", "哈尔滨大学", "哈尔滨"]


def test_a_long_text_is_cut_with_its_inner_entities(nested, tmp_path):
    gold = Gold("好。我在上海银行", [(4, 8, "ORG")], [], inner=[(4, 6, "LOC")])
    DocBin(docs=[example_of(nested, gold).reference]).to_disk(tmp_path / "a.spacy")
    parts = map(read_gold, make_corpus(tmp_path / "a.spacy", max_length=6)(nested))
    assert [part.inner for part in parts] == [[], [(2, 4, "LOC")]]


def test_an_extension_with_a_flat_corpus_keeps_the_inner_entities(nested):
    gold = Gold(DEEP.text, [(8, 10, "OPINION")], [], labels=["OPINION"])
    assert with_answers(gold, nested(DEEP.text)).inner == DEEP.inner


def test_inner_labels_that_a_corpus_does_not_mark_cost_nothing(nested):
    def loss(labels):
        example = example_of(nested, GOLDS[1]._replace(inner=[], labels=labels, sentiments={}))
        pipe = nested.get_pipe("zh_attn_ner")
        return pipe.get_loss([Example(example.x, example.y)], pipe.predict([example.x]))[0]

    assert loss(["ORG"]) < 0.5 < loss(None)


def test_distill_expects_a_label_that_occurs_only_inside_others(tmp_path):
    nlp = spacy.blank("zh")
    docs = [example_of(nlp, gold).reference for gold in GOLDS[:2]]
    DocBin(docs=docs, store_user_data=True).to_disk(path := tmp_path / "train.spacy")
    assert GoldSummary.read(path).labels == {"FAC", "ORG", "LOC"}

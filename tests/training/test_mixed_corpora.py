"""Corpora that mark only some labels, and names that are swapped in from a list."""

import pytest
import spacy
import srsly
from helpers import copy_project, example_of, fresh_nlp, names, teach, write_corpus
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.doc.gold import Gold, read_gold
from spacy_zh_attn_ner.training.corpus import make_corpus


def test_gold_comes_back_from_a_doc():
    sentiments, soft = {(0, 2): "good", (3, 5): "bad"}, {(3, 5): {"bad": 0.6, "good": 0.4}}
    gold = Gold(
        "李雷说屏幕不行", [(0, 2, "PER")], [(5, 7)], sentiments, [("李雷", None)], ("PER",), soft
    )
    assert read_gold(example_of(spacy.blank("zh"), gold)) == gold


def test_each_part_of_a_mix_marks_only_its_own_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_project(tmp_path))
    project = srsly.read_yaml("project.yml")
    for name, line in {"people": "[李雷](PER)去上海", "both": "[王芳](PER)去[上海](LOC)"}.items():
        (tmp_path / "assets" / name).mkdir()
        (tmp_path / "assets" / name / "a.txt").write_text(line, "utf-8")
        project["corpora"][name] = {"format": "inline", "files": {"train": "*.txt"}}
    project["corpora"]["mix"] = {"parts": [{"corpus": "people"}, {"corpus": "both"}]}
    srsly.write_yaml("project.yml", project)
    for step in ("fetch", "convert"):
        assert CliRunner().invoke(app, ["project", step, "mix"]).exit_code == 0
    nlp = fresh_nlp()
    people, both = make_corpus(tmp_path / "corpus/mix/train.spacy")(nlp)
    assert [read_gold(each).labels for each in (people, both)] == [("PER",), None]
    teach(nlp, [people] * 5 + [both], 60)
    assert names(nlp("李雷去上海")) == [("李雷", "PER"), ("上海", "LOC")]
    assert nlp.evaluate([people])["ents_f"] == 1


@pytest.mark.parametrize(
    ("rate", "expected"), [(0, ["李雷", "沪", "王芳"]), (1, ["欧阳娜", "沪", "欧阳娜"])]
)
def test_listed_names_replace_whole_names_and_no_single_character(tmp_path, rate, expected):
    ents = [(0, 2, "PER"), (3, 4, "LOC"), (5, 7, "PER")]
    corpus = write_corpus(tmp_path / "corpus.spacy", [("李雷赴沪见王芳", ents)])
    (tmp_path / "names.tsv").write_text("欧阳娜\tPER\n北京\tLOC", "utf-8")
    read = make_corpus(corpus, names=str(tmp_path / "names.tsv"), names_rate=rate)
    (example,) = read(spacy.blank("zh"))
    assert example.predicted.text == example.reference.text == "{}赴{}见{}".format(*expected)
    assert [ent.text for ent in example.reference.ents] == expected

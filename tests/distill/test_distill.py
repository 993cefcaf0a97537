"""`distill`, with the sample's model or a tiny encoder as the teacher."""

import json

import pytest
import spacy
from helpers import (
    confidences,
    copy_project,
    example_of,
    examples_of,
    sentiment_spans,
    spans,
    teach,
    write_corpus,
)
from models import build
from spacy.tokens import DocBin
from spacy.training import Example
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.distill import labelling, raw
from spacy_zh_attn_ner.distill.exclusion import HeldOutTexts
from spacy_zh_attn_ner.doc.gold import Gold, read_gold
from spacy_zh_attn_ner.model.transformer import upstream

RAW = ["王建军昨天去了南京。", "华为很好，苹果太差。", "今天没有什么事"]
BRIEFLY = ["training.max_steps=2", "--vectors", "none"]


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)))


def read_docs(path):
    return list(DocBin().from_disk(path).get_docs(spacy.blank("zh").vocab))


@pytest.fixture
def distill(project, model_path, tmp_path):
    """Runs the command on some lines, with a few texts of the sample as every split."""
    docs = read_docs(project[0] / "corpus/sample/train.spacy")
    for split, part in {"train": docs[:20], "dev": docs[20:22], "test": docs[22:24]}.items():
        DocBin(docs=part, store_user_data=True).to_disk(tmp_path / f"{split}.spacy")

    def call(lines, *options, encoding="utf-8"):
        (tmp_path / "raw.txt").write_text("\n".join(lines), encoding)
        paths = tmp_path, tmp_path / "raw.txt", tmp_path / "out"
        return run("distill", *paths, "--teacher", model_path, *BRIEFLY, *options)

    call.texts = [doc.text for doc in docs]
    return call


def test_the_student_reads_what_the_teacher_found_and_nothing_held_out(distill, nlp, tmp_path):
    train, dev, test = (distill.texts[index] for index in (0, 20, 22))
    other_dev = f"paths.dev={write_corpus(tmp_path / 'other.spacy')}"
    lines = [*RAW, RAW[0], "", train, f"转发{dev}[哈哈]", test]
    result = distill(lines, other_dev, encoding="gb18030")
    assert result.exit_code == 0, result.output
    assert "2 that overlap dev or test, 2 that are blank, repeated or in train" in result.output
    labelled = read_docs(tmp_path / "out/student-data/labelled.spacy")
    assert [doc.text for doc in labelled] == RAW
    assert list(map(sentiment_spans, labelled)) == list(map(sentiment_spans, nlp.pipe(RAW)))
    assert labelled[1].ents[0]._.sentiment == "positive"
    student = spacy.load(tmp_path / "out/model-best").get_pipe("zh_attn_ner")
    assert set(student.sentiments) == set(nlp.get_pipe("zh_attn_ner").sentiments)


def test_the_student_gets_probabilities_and_nouns_if_the_gold_has_nouns(distill, nlp, tmp_path):
    def labelled():
        assert distill([RAW[1], "这个屏幕很好"]).exit_code == 0
        docs = read_docs(tmp_path / "out/student-data/labelled.spacy")
        return [read_gold(Example(doc, doc)) for doc in docs]

    names, plain = labelled()
    expected = nlp(RAW[1]).ents[0]._.sentiment_scores
    assert names.soft_sentiments[0, 2] == pytest.approx(expected, abs=1e-4)
    assert plain.sentiments == {}
    docs = read_docs(tmp_path / "train.spacy")
    docs.append(example_of(nlp, Gold("服务好", [], [], {(0, 2): "positive"})).reference)
    DocBin(docs=docs, store_user_data=True).to_disk(tmp_path / "train.spacy")
    _, noun = labelled()
    assert (noun.entities, noun.missing, list(noun.soft_sentiments)) == ([], [], [(2, 4)])


def test_a_teacher_in_bfloat16_finds_what_it_found(tiny_encoder, monkeypatch):
    monkeypatch.setattr(upstream, "has_bfloat16", lambda device: True)
    teacher = build("bert", tiny_encoder)
    before = teach(teacher, examples_of(teacher), 60)("李雷去上海")
    labelling.speed_up(teacher)
    after = teacher("李雷去上海")
    assert spans(after) == spans(before) != [] and confidences(after) != confidences(before)


def test_a_corpus_without_labels_is_refused_before_any_work(distill, tmp_path):
    write_corpus(tmp_path / "train.spacy", [("今天天气很好", [])])
    result = distill(RAW)
    assert result.exit_code == 1 and "has no labels" in result.output
    assert not (tmp_path / "out").exists()


def test_labelling_goes_on_where_it_was_stopped(distill, monkeypatch, tmp_path):
    asked, label_batch = [], labelling.Labeller._label_batch

    def stop_once(teacher, texts):
        asked.extend(texts)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return label_batch(teacher, texts)

    monkeypatch.setattr(labelling.Labeller, "_label_batch", stop_once)
    monkeypatch.setattr(labelling, "BATCH_SIZE", 1)
    assert distill(RAW).exit_code != 0
    assert not (tmp_path / "out/student-data/labelled.spacy").exists()
    assert distill(RAW).exit_code == 0
    assert asked == [*RAW[:2], *RAW[1:]]
    assert [doc.text for doc in read_docs(tmp_path / "out/student-data/labelled.spacy")] == RAW


def test_bad_input_is_refused_before_any_work(distill, monkeypatch, tmp_path):
    assert "no text to learn from" in distill([distill.texts[20]]).output
    assert "is no option" in distill(RAW, "--lang", "zh").output
    assert "nearest is training.max_steps" in distill(RAW, "trainin.max_steps=5").output
    assert "trained already" in distill(RAW, "teacher.training.dropout=0").output
    assert "would replace" in distill(RAW, "--teacher", tmp_path / "out/model-best").output
    assert not (tmp_path / "out").exists()
    write_corpus(tmp_path / "train.spacy")
    assert "are not the corpus's" in distill(RAW).output
    monkeypatch.setattr(raw, "MAX_CHARACTERS", 15)
    assert "over 15 characters" in distill(RAW).output
    (tmp_path / "dev.spacy").unlink()
    assert "There is no" in distill(RAW).output
    assert not list((tmp_path / "out").iterdir())


def test_the_workflow_trains_bert_once_and_leaves_a_model_without_it(
    tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.chdir(copy_project(tmp_path))
    (tmp_path / "corpus/tiny").mkdir(parents=True)
    for split in ("train", "dev", "test"):
        write_corpus(tmp_path / f"corpus/tiny/{split}.spacy")
    (tmp_path / "raw.txt").write_text("\n".join(RAW), "utf-8")
    command = ["project", "distill", "tiny", "default", "tiny-default", *BRIEFLY]
    assert "--vars.raw" in run(*command).output
    command += ["--raw", "raw.txt", f"paths.encoder={tiny_encoder}", "teacher.training.max_steps=2"]
    assert "nearest is training.patience" in run(*command, "teacher.training.patiense=1").output
    assert not (tmp_path / "training").exists()
    command.append("components.transformer.model.layers=1")
    assert (first := run(*command)).exit_code == 0, first.output
    assert "Training the teacher" in first.output
    assert "Training the" not in run(*command).output
    hidden = "components.zh_attn_ner.model.encoder.hidden=8"
    assert run(*command, "teacher.paths.encoder=configs").exit_code == 1
    assert "Training the teacher" not in run(*command, hidden, "training.dropout=0.0").output
    student = spacy.load("training/tiny-distilled/model-best")
    assert student.pipe_names == ["zh_attn_ner"] and "encoder" not in student.config["paths"]
    assert student.config["components"]["zh_attn_ner"]["model"]["encoder"]["hidden"] == 8
    assert "ents_f" in json.loads((tmp_path / "metrics/tiny-distilled.json").read_bytes())


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("我们明天一起去北京看长城", True),
        ("转发：好。我們明天 一起去北京看長城!!", True),
        ("他说清华大学的研究人员在昨天发布了一份新的报告吧", True),
        ("//@小明:我们明天一起去北京看长城[哈哈] http://t.cn/a", True),
        ("谢谢", True),
        ("谢谢。再见", False),
        ("我们明天一起去上海", False),
    ],
)
def test_a_held_text_is_known_however_it_is_cut_or_dressed(text, is_held):
    held = ["我们明天一起去北京看长城。清华大学的研究人员在昨天发布了一份新的报告", "谢谢！"]
    assert (text in HeldOutTexts(held)) == is_held

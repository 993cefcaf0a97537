"""`annotate` and `report` replace no input, and lose no field."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.annotate import outputs, sheets
from spacy_zh_attn_ner.annotate.fields import renamed


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "annotate model in.txt names.jsonl --dictionary names.jsonl",
        "annotate model in.txt model/meta.json --format jsonl",
        "annotate model in.txt model/new/out.jsonl",
        "annotate model in.txt model/../in.txt --format jsonl",
        "annotate model pile names.jsonl",
        "report model data.spacy model/page.html",
        "report model data.spacy page.html",
        "report model other.spacy page.html --train data.spacy",
    ],
)
def test_an_output_that_is_an_input_is_refused(model_path, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(model_path, "model")
    Path("in.txt").write_text("好", "utf-8")
    Path("names.jsonl").write_text('{"pattern": "AI", "label": "X"}')
    Path("pile").mkdir()
    Path("pile/a.jsonl").hardlink_to("names.jsonl")
    Path("page.html").write_text("a corpus")
    Path("data.spacy").hardlink_to("page.html")
    before = contents()
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 1 and "is in the input" in result.stderr
    assert contents() == before


def test_a_kill_while_the_output_is_written_keeps_the_old_one_and_the_work(run, monkeypatch):
    def die(lines, fields, path):
        path.write_text("half")
        raise KeyboardInterrupt

    Path("out.jsonl").write_text("old")
    with monkeypatch.context() as patch:
        patch.setitem(outputs.WRITERS, "jsonl", die)
        assert run("in.txt", "甲\n乙").exit_code
    assert Path("out.jsonl").read_text() == "old"
    assert "Annotated: 2 (2 by an earlier run)" in run("in.txt", None).stderr


@pytest.mark.parametrize("earlier", ["out.jsonl", ".out.jsonl.partial"])
def test_an_empty_input_replaces_no_earlier_work(run, earlier):
    assert run("in.txt", "").exit_code == 0 and Path("out.jsonl").read_bytes() == b""
    Path(earlier).write_text("old")
    assert "in.txt holds no text" in run("in.txt", "").stderr
    assert Path(earlier).read_text() == "old"


def test_a_renamed_field_takes_a_name_that_is_free():
    row = {"ents": 1, "input_ents": 2, "input_input_ents": 3}
    assert renamed(row, ["ents"]) == {"input_input_input_ents": 1} | dict([*row.items()][1:])


@pytest.mark.parametrize("format", ["jsonl", "csv", "doccano", "label-studio"])
def test_every_field_reaches_the_output(run, format):
    names = ["ents", "title_ents", "core_entities", "entities", "label", "text"]
    row = {name: f"<{name}>" for own in names for name in (own, f"input_{own}")}
    run(
        "in.jsonl", json.dumps(row | {"body": "好"}), "out", "--format", format, "--text-field=body"
    )
    written = Path("out").read_text("utf-8")
    assert [value for value in row.values() if written.count(value) != 1] == []


@pytest.mark.parametrize("format", ["jsonl", "doccano", "label-studio"])
def test_nan_is_no_text_and_elsewhere_becomes_null(run, format):
    given = '{"text": NaN}\n{"text": "NaN", "title": NaN, "x": [Infinity, {"y": -1e999}, 1.5]}'
    result = run("in.jsonl", given, "out", "--format", format, "--title-field", "title")
    assert "in.jsonl:1: 'text' holds nan" in result.stderr and "Skipped: 1" in result.stderr
    written = strict_json(Path("out").read_bytes())
    row = written[0]["data"] if format == "label-studio" else written
    assert (row["text"], row["title"], row["x"]) == ("NaN", None, [None, {"y": None}, 1.5])


def test_a_table_has_a_limit_on_its_columns(run, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_COLUMNS", 5)
    run("in.jsonl", '{"text": "好", "a": NaN}', "out.csv")
    assert "over 5 columns" in run("in.jsonl", '{"text": "好", "a": 1, "b": 2}', "out.csv").stderr
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["a"] for row in csv.DictReader(file)] == [""]

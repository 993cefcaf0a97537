"""The `report` command, and the figures on its page."""

import json
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.evaluation.report import comparison
from spacy_zh_attn_ner.evaluation.report.comparison import (
    NOTHING,
    OTHER_EDGES,
    Comparison,
    LabelledSpan,
)
from spacy_zh_attn_ner.evaluation.report.worst import worst_sentences

CASE = Comparison(
    "甲乙。丙丁戊。己庚。",
    wanted=[
        LabelledSpan(0, 1, "A", "good"),
        LabelledSpan(1, 2, "A", None),
        LabelledSpan(3, 5, "B", None),
        LabelledSpan(7, 8, "B", None),
    ],
    found=[
        LabelledSpan(0, 1, "A", "bad", 0.95),
        LabelledSpan(1, 2, "B", None, 0.92),
        LabelledSpan(3, 6, "B", None, 0.3),
        LabelledSpan(8, 9, "A", None, 0.6),
    ],
)


def test_confusions():
    assert comparison.confusions([CASE]) == dict.fromkeys(
        [
            ("A", "A"),
            ("A", "B"),
            ("B", OTHER_EDGES),
            ("B", NOTHING),
            (OTHER_EDGES, "B"),
            (NOTHING, "A"),
        ],
        1,
    )


def test_thresholds_calibration_and_unseen_names():
    curve = comparison.threshold_curve([CASE])
    assert [curve[t].precision for t in (0.0, 0.5, 0.9, 0.95)] == pytest.approx(
        [1 / 4, 1 / 3, 1 / 2, 1]
    )
    assert comparison.calibration([CASE]) == [
        (0.3, 0, 1),
        (0.6, 0, 1),
        (pytest.approx(0.935), 0.5, 2),
    ]
    recalls = comparison.recall_by_novelty([CASE], {"甲", "己"})
    assert (recalls[True].recall, recalls[False].recall) == pytest.approx((0.5, 0))


def test_the_worst_sentence_comes_first_with_its_own_offsets():
    worst = worst_sentences([CASE])
    assert [case.text for case in worst] == ["甲乙。", "己庚。", "丙丁戊。"]
    assert worst[2].found == [LabelledSpan(0, 3, "B", None, 0.3)]


def test_the_page_stands_alone_and_users_text_stays_text(model_path, tmp_path):
    span = {"start": 0, "end": 3, "label": "<u>", "sentiment": "<s>"}
    (tmp_path / "rows").write_text(json.dumps({"text": "<i>华为很好<img src=x>", "spans": [span]}))
    convert(tmp_path / "rows", tmp_path / "<q>.spacy", "jsonl")
    arguments = [model_path, tmp_path / "<q>.spacy", tmp_path / "out.html"]
    CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    page, tags, parser = (tmp_path / "out.html").read_text("utf-8"), set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.feed(page)
    assert {"svg", "table", "mark"} <= tags
    assert tags.isdisjoint({"u", "s", "i", "q", "img", "script", "src", "href"})
    assert "&lt;img src=x&gt;" in page and "--train" in page


def test_data_that_was_not_converted_is_refused(model_path, tmp_path):
    result = CliRunner().invoke(
        app, ["report", str(model_path), __file__, str(tmp_path / "a.html")]
    )
    assert result.exit_code == 1 and "convert command" in result.output

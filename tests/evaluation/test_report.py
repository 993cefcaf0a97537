"""The `report` command, and the figures on its page."""

import json
import re
from html.parser import HTMLParser

import pytest
import spacy
from helpers import write_corpus
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.evaluation.bootstrap import Interval
from spacy_zh_attn_ner.evaluation.report import comparison
from spacy_zh_attn_ner.evaluation.report.comparison import (
    NOTHING,
    OTHER_EDGES,
    Comparison,
    LabelledSpan,
)
from spacy_zh_attn_ner.evaluation.report.page import render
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


def test_thresholds_and_unseen_names():
    curve = comparison.threshold_curve([CASE])
    assert [curve[t].precision for t in (0.0, 0.5, 0.9, 0.95)] == pytest.approx(
        [1 / 4, 1 / 3, 1 / 2, 1]
    )
    recalls = comparison.recall_by_novelty([CASE], {"甲", "己"})
    assert (recalls[True].recall, recalls[False].recall) == pytest.approx((0.5, 0))


def test_the_worst_sentence_comes_first_with_its_own_offsets():
    worst = worst_sentences([CASE])
    assert [case.text for case in worst] == ["甲乙。", "己庚。", "丙丁戊。"]
    assert worst[2].found == [LabelledSpan(0, 3, "B", None, 0.3)]


def rows_of(page):
    return [re.findall("<td>(.*?)</td>", row) for row in re.findall("<tr>(.*?)</tr>", page)]


def test_the_page_shows_intervals_a_warning_and_the_calibration_error():
    scores = {
        "ents_f": 0.8,
        "ents_per_type": {"<u>": dict.fromkeys("prf", 1.0)},
        "intervals": {
            "ents_f": Interval(0.75, 0.85, 300),
            "ents_per_type": {"<u>": Interval(1.0, 1.0, 2)},
        },
    }
    rows = rows_of(page := render("", scores, [CASE], None))
    assert ["F1", "80.0", "75.0–85.0", "300", ""] in rows
    assert ["&lt;u&gt;", "100.0", "100.0", "100.0", "100.0–100.0", "2", "too small to tell"] in rows
    assert "these labels: &quot;&lt;u&gt;&quot;." in page and "<u>" not in page
    assert ["0.9", "50.0", "25.0", "33.3", "33.3–33.3"] in rows
    # (0.3 + 0.6 + 2 * 0.435) / 4
    assert re.search(r"calibration error is 0\.44[23]:", page) and ["93.5", "50.0", "2"] in rows


def test_a_model_that_finds_nothing_has_no_calibration_error():
    page = render("", {"ents_f": 0.0}, [CASE._replace(found=[])], None)
    assert "no confidence to check" in page and "calibration error" not in page


def test_the_page_stands_alone_and_users_text_stays_text(model_path, tmp_path):
    span = {"start": 0, "end": 3, "label": "<u>", "sentiment": "<s>"}
    (tmp_path / "rows").write_text(json.dumps({"text": "<i>华为很好<img src=x>", "spans": [span]}))
    convert(tmp_path / "rows", tmp_path / "<q>.spacy", "jsonl")
    arguments = [model_path, tmp_path / "<q>.spacy", tmp_path / "out.html"]
    result = CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    page, tags, parser = (tmp_path / "out.html").read_text("utf-8"), set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.feed(page)
    assert {"svg", "table", "mark"} <= tags
    assert tags.isdisjoint({"u", "s", "i", "q", "img", "script", "src", "href"})
    assert "&lt;img src=x&gt;" in page and "--train" in page
    assert all("too small to tell how good" in text for text in (page, result.stderr))


def test_data_that_was_not_converted_is_refused(model_path, tmp_path):
    result = CliRunner().invoke(
        app, ["report", str(model_path), __file__, str(tmp_path / "a.html")]
    )
    assert result.exit_code == 1 and "convert command" in result.output


def test_the_thresholds_start_at_zero_whatever_the_models_own(model_path, tmp_path):
    strict = spacy.load(model_path, config={"components.zh_attn_ner.threshold": 1.0})
    strict.to_disk(tmp_path / "model")
    data = write_corpus(tmp_path / "data.spacy", [("他去了南京。", [(3, 5, "LOC")])])
    arguments = [tmp_path / "model", data, tmp_path / "out.html"]
    CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    rows = [row[:4] for row in rows_of((tmp_path / "out.html").read_text("utf-8"))]
    assert ["Recall", "0.0", "", ""] in rows and ["0", "100.0", "100.0", "100.0"] in rows

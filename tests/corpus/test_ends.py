"""Whether the ends of a JSON file's spans are exclusive or inclusive."""

import json

import pytest
from converting import ROOT, from_rows, row
from samples import CLEAN, ROWS, SPANS
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.corpus import CorpusError

# Either two cities without their 市, or two inclusive spans.
UNSETTLED = row("从杭州市到上海市去", (1, 3, "LOC"), (5, 7, "LOC"))


@pytest.mark.parametrize(("shift", "ends"), [(0, "exclusive"), (1, "inclusive")])
def test_a_corpus_settles_its_ends(shift, ends):
    lines = (ROOT / "assets/sample/dev.jsonl").read_text("utf-8").splitlines()
    rows = list(map(json.loads, lines))
    offsets = [[(s["start"], s["end"], s["label"]) for s in each["spans"]] for each in rows]
    result = from_rows(
        *(
            row(each["text"], *((start, end - shift, label) for start, end, label in spans))
            for each, spans in zip(rows, offsets, strict=True)
        ),
        strict=True,
    )
    assert result.offsets == offsets
    assert f"Ends are {ends}, as the edges" in str(result.report)


def test_the_spans_texts_settle_it():
    assert "Ends are inclusive, as the spans' texts" in str(from_rows(*ROWS["CMeEE"]).report)


def test_an_empty_span_rules_out_exclusive_ends():
    assert from_rows(row("他姓王啊", (2, 2, "PER")), strict=True).entities == [("王", "PER")]


def test_one_empty_span_among_exclusive_ones_is_a_mistake():
    result = from_rows(*CLEAN, row("我在杭州", (2, 4, "LOC"), (1, 1, "X")))
    assert (result.offsets, result.problems) == ([SPANS, [(2, 4, "LOC")]], (0, 1))


def test_a_span_at_the_end_of_its_text_rules_out_inclusive_ends():
    assert from_rows(UNSETTLED, row("去苏州", (1, 3, "LOC"))).entities[0] == ("杭州", "LOC")


def test_a_file_that_leans_to_inclusive_asks_for_the_option():
    with pytest.raises(CorpusError, match=r"'杭州' \(1, 3\) would then be '杭州市'\. Pass --ends"):
        from_rows(*[UNSETTLED] * 5)


def test_a_file_that_shows_next_to_nothing_is_exclusive_and_says_so():
    result = from_rows(row("杭州市很美", (0, 2, "LOC")), strict=True)
    assert result.entities == [("杭州", "LOC")] and "pass --ends inclusive" in str(result.report)


@pytest.mark.parametrize(("ends", "longest"), [("exclusive", 2), ("Inclusive", 3)])
def test_the_option_settles_it(tmp_path, ends, longest):
    (tmp_path / "in").write_text(json.dumps(UNSETTLED))
    paths = [str(tmp_path / "in"), str(tmp_path / "out.spacy")]
    result = CliRunner().invoke(app, ["convert", *paths, "--format", "jsonl", "--ends", ends])
    assert f"LOC: 2 (median length {longest}, longest {longest}" in result.output


def test_files_of_both_kinds_may_be_joined_if_the_spans_have_texts():
    result = from_rows(*ROWS["CMeEE-V2"] * 2, *ROWS["CMeEE"])
    assert (result.offsets, result.problems) == ([SPANS] * 3, (3, 0))


def test_an_unknown_value_is_refused():
    with pytest.raises(CorpusError, match="Choose from auto"):
        from_rows(*CLEAN, ends="open")

import pytest
from converting import converted, from_rows, row

from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.doc.extensions import get_value


@pytest.mark.parametrize(
    "spans",
    [
        {"spans": [{"start": 2, "end": 4, "label": "LOC", "text": "杭州"}]},
        {"Spans": [{"Start": "2", "END": 4.0, "label": " LOC", "text": None}]},
        {"entities": [[2, 4, "LOC"]], "spans": []},
        {"entities": [{"id": 9, "start_offset": 2, "end_offset": 4, "label": "LOC"}]},
        {"entities": [[2, 4, "LOC"]], "label": ["travel"]},
        {"label": [[2, 4, "LOC"]]},
        {"labels": [[2, 4, "LOC"]]},
        {"ents": [{"start": 2, "end": 4, "label": "LOC"}], "spans": {}, "core_entities": ["杭州"]},
        {"spans": [[2, 4, "LOC"]], "answer": "accept", "_view_id": "ner_manual"},
    ],
)
def test_shapes_of_a_row(spans):
    result = from_rows({"text": "我在杭州", **spans}, strict=True)
    assert (result.iob, result.entities) == (["OOBI"], [("杭州", "LOC")])


def test_unlabelled_is_not_the_same_as_no_entities():
    others = [{}, {"spans": None}, {"label": "greeting"}, {"spans": []}, {"label": []}]
    result = from_rows(*({"text": "你好", **other} for other in others), strict=True)
    assert result.iob == ["--", "--", "--", "OO", "OO"]
    assert "Texts: 5 (3 unlabelled, 2 with no entities)" in str(result.report)


PAIR = '["我在杭州", {"entities": [[2, 4, "LOC"]]}]'


@pytest.mark.parametrize(
    "content", [f"{PAIR}\n{PAIR}", f"[{PAIR}, {PAIR}]", f"\n[\n{PAIR},\n{PAIR}\n]\n"]
)
def test_spacys_pairs_as_lines_or_as_one_array(content):
    assert converted(content, "jsonl", strict=True).iob == ["OOBI"] * 2


def test_prodigys_answers():
    span = {"spans": [[0, 1, "X"]]}
    others = [span | {"answer": "reject"}, span | {"answer": "ignore"}, {"answer": "accept"}]
    others += [span | {"answer": "accept", "_view_id": "ner"}]
    result = from_rows(*({"text": "你好", "_input_hash": 1, **other} for other in others))
    assert result.iob == ["--", "--", "OO", "B-"]


def test_the_unfinished_end_of_a_doccano_project_is_unlabelled():
    labels = [[], [[0, 1, "X"]], *[[]] * 5]
    rows = [{"id": n, "text": "你好", "label": spans} for n, spans in enumerate(labels)]
    result = from_rows(*rows, strict=True)
    assert result.iob == ["OO", "BO", *["--"] * 5] and "not labelled yet): 6" in str(result.report)
    assert from_rows(*rows[:-1]).iob == ["OO", "BO", *["OO"] * 4]


def test_a_trailing_comma_is_harmless():
    assert converted('{"text": "甲"},\n{"text": "乙"}', "jsonl", strict=True).texts == ["甲", "乙"]


def test_sentiments_survive():
    spans = [(0, 2, "ORG", None, "Positive"), (5, 7, "ORG", None, "Angry"), (7, 9, "X")]
    [doc] = from_rows(row("华为很好，苹果太差", *spans)).docs
    assert [get_value("sentiment", ent) for ent in doc.ents] == ["positive", "Angry", None]


def test_text_keeps_its_whitespace_and_line_separators():
    content = '{"text": " 甲\u2028乙\\r\\n\x85丙  ", "spans": []}'
    assert converted(content, "jsonl").texts == [" 甲\u2028乙\r\n\x85丙  "]


@pytest.mark.parametrize(
    "bad",
    [
        '{"text": "北',
        "[]",
        '{"text": 5}',
        '{"text": " "}',
        '{"text": "京", "spans": 1}',
        "[" * 9999,
    ],
    ids=lambda bad: bad[:30],
)
def test_a_bad_line_is_reported_and_skipped(bad):
    result = converted(f'{{"text": "甲"}}\n\n{bad}\n{{"text": "乙"}}', "jsonl")
    assert (result.texts, result.problems) == (["甲", "乙"], (0, 1))
    assert "in.txt:3:" in str(result.report)


@pytest.mark.parametrize(
    ("span", "iob"),
    [
        ([2, 4], "BO--"),
        ([2, 4, "\ud83d"], "BO--"),
        ([2, 3.5, "LOC"], "B---"),
        ([True, 4, "LOC"], "B---"),
        ("杭州", "B---"),
    ],
)
def test_a_malformed_span_is_not_taught_as_outside(span, iob):
    result = from_rows({"text": "我在杭州", "entities": [[0, 1, "PER"], span]})
    assert (result.iob, result.problems) == ([iob], (0, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("北 B-LOC\n京 I-LOC\n", "not one JSON object"),
        ('[{"text": "北"}]\n[{"text": "京"}]', "more follows the JSON array"),
        ('{"id": 1, "body_html": "北京"}', "Its fields are 'id', 'body_html'"),
    ],
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(CorpusError, match=cause):
        converted(content, "jsonl")

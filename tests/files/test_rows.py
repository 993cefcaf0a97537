"""Lines to rows: JSON and tables."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from spacy_zh_attn_ner.files import json_stream
from spacy_zh_attn_ner.files.json_rows import read_objects, starts_json
from spacy_zh_attn_ner.files.source import Line, Location
from spacy_zh_attn_ner.files.tables import read_table
from spacy_zh_attn_ner.util.errors import InputError

ROWS = [{"id": "1", "text": "甲"}, {"id": "2", "text": "乙"}]
TABLE = "id,text\n1,甲\n2,乙"


def lines_of(text):
    return (Line(Location(Path("in"), n), line) for n, line in enumerate(text.split("\n"), 1))


def table(text):
    return [row for _, row in read_table(lines_of(text), "text")]


def random_rows(rng):
    def cell():
        return "好" + "".join(rng.choices('好,;\t\n"\\[]{} ', k=rng.randrange(6)))

    return [{"id": cell(), "text": cell()} for _ in range(rng.randint(1, 30))]


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_an_array_gives_each_row_and_its_line(indent, monkeypatch):
    monkeypatch.setattr(json_stream, "_READ_AHEAD", 1)
    rng = random.Random(indent)
    for _ in range(30):
        rows = random_rows(rng)
        found = list(read_objects(lines_of(json.dumps(rows, indent=indent))))
        starts = [1 if indent is None else 2 + 4 * n for n in range(len(rows))]
        assert [(at.row, at.line, row) for at, row in found] == [
            (n + 1, starts[n], row) for n, row in enumerate(rows)
        ]


@pytest.mark.parametrize("page", ["```json\n%s\n```\n", "// 导出\n\n%s"])
def test_an_array_may_have_a_comment_or_a_code_fence(page):
    assert [row for _, row in read_objects(lines_of(page % json.dumps(ROWS, indent=2)))] == ROWS


def test_a_line_of_faulty_json_says_what_is_wrong():
    ((_, error),) = read_objects(lines_of('{"text": "甲",}'))
    assert "trailing comma" in str(error)


def test_an_indented_array_is_not_read_whole():
    lines = lines_of(json.dumps(ROWS * 5000, indent=2))
    assert next(read_objects(lines))[1] == ROWS[0]
    assert len(list(lines)) > 30_000


@pytest.mark.parametrize("delimiter", ",;|")
def test_a_table_that_the_csv_module_wrote_reads_back(delimiter):
    rng = random.Random(delimiter)
    for _ in range(50):
        rows = random_rows(rng)
        writer = csv.DictWriter(file := io.StringIO(), rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
        assert table(file.getvalue().replace("\r", "")) == rows


@pytest.mark.parametrize(
    "text",
    [
        f"评论导出\n{TABLE}",
        f"评论导出,\n,\n\n# 2024年,\n{TABLE}",
        f'"评论,一月,二月"\n{TABLE}',
        "评论,一月,二月\n" + TABLE.replace(",", "\t"),
        "sep=;\n评论\n" + TABLE.replace(",", ";"),
        "id,text\n1,甲\nid,text\n2,乙",
    ],
)
def test_a_title_or_a_second_header_is_no_row(text):
    assert table(text) == ROWS


def test_a_footer_is_a_bad_row_and_not_an_empty_text():
    *rows, footer = table(f"{TABLE}\n共2条")
    assert (rows, str(footer)) == (ROWS, "1 cells under 2 headings")


def test_without_the_column_the_rows_have_the_names_below_the_title():
    assert table("评论导出\nid,body\n1,甲") == [{"id": "1", "body": "甲"}]


def test_a_cell_that_holds_the_columns_name_is_not_taken_for_the_header():
    with pytest.raises(InputError, match="in:1 may be the header, but only line 2 has 'text'"):
        table("id,type,body\n1,text,甲\n2,image,乙")


def test_columns_with_one_name_are_all_kept():
    assert table("text,a.3,a,a\n1,2,3,4") == [{"text": "1", "a.3": "2", "a": "3", "a.3.3": "4"}]


@pytest.mark.parametrize(
    "line", ['["双十一"]华为很好', '{"双十一"}华为很好', '["双十一]好', '["双十一"]好[', "[微笑]好"]
)
def test_a_closed_line_that_does_not_parse_is_text(line):
    assert not starts_json(line)


@pytest.mark.parametrize(
    "line",
    ["{", "[", '[{"text": "好"},', '{"text": "}好"},', '["好", {}]', '{"a": {}, "text": "好'],
)
def test_a_line_that_parses_or_is_open_is_json(line):
    assert starts_json(line)

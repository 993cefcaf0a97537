import json
from datetime import date, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from spacy_zh_attn_ner.annotate.inputs import Input

TEXT = "王建军昨天去了南京。"


def write(**sheets):
    with Workbook("in.xlsx", {"default_date_format": "yyyy/m/d"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 2):
                for column, value in enumerate(row, 1):
                    (sheet.write_string if isinstance(value, str) else sheet.write)(
                        number, column, value
                    )


def rows():
    return list(map(json.loads, Path("out.jsonl").read_bytes().splitlines()))


def cells():
    return (
        CalamineWorkbook.from_path("out.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )


def test_a_title_blank_rows_numbers_and_dates(run):
    table = [[1, TEXT], [], [2, 12345], [3, date(2026, 1, 31)], [4, None], [5, True]]
    write(posts=[["一月的帖子"], [], ["id", "Text"], *table])
    result = run("in.xlsx", None)
    assert [(row["id"], row["Text"]) for row in rows()] == [
        (1, TEXT),
        (2, 12345),
        (3, "2026-01-31"),
        (4, ""),
    ]
    assert list(rows()[0]) == ["id", "Text", "ents", "core_entities"]
    assert rows()[0]["ents"][0]["text"] == "王建军"
    assert "Skipped in.xlsx, sheet 'posts', row 11: 'text' holds True" in result.stderr
    assert Input(Path("in.xlsx")).count_rows() == 5


def test_every_sheet_with_the_column_is_read_and_the_others_are_named(run):
    write(notes=[["说明"]], one=[["text"], [TEXT]], empty=[], two=[["id", "text"], [7, "好"]])
    result = run("in.xlsx", None)
    assert [(row["sheet"], row["text"]) for row in rows()] == [("one", TEXT), ("two", "好")]
    assert "sheet 'notes', row 3: no column 'text'" in result.stderr


def test_a_missing_column_or_damage_is_named(run):
    write(posts=[["id", "内容"], [1, TEXT]])
    assert "--text-field may name one of 'id', '内容'" in run("in.xlsx", None).stderr
    assert "cannot be read as an Excel workbook" in run("in.xlsx", b"PK\3\4 cut short").stderr
    assert not Path("out.jsonl").exists()


def test_columns_come_back_with_their_types(run):
    row = [7, 0.5, "007", datetime(2026, 1, 31, 8, 30), date(2026, 1, 31), False, TEXT]
    write(posts=[[*"abcdef", "text"], row])
    run("in.xlsx", None, "out.xlsx")
    header, written = cells()
    assert header == [*"abcdef", "text", "entities", "ents", "core_entities"]
    assert written[:7] == row
    assert written[7].startswith("王建军 (PER")


@pytest.mark.parametrize(
    "text", ["=1+1", "{=A1}", "@x", "http://a.cn", "<r><t>a</t></r>", "<r>&</r>", "好" * 40_000]
)
def test_a_cell_stays_text(run, text):
    run("in.jsonl", json.dumps({"id": 4_999_999_999_999_999_999, "text": text}), "out.xlsx")
    header, written = cells()
    assert written[0] == "4999999999999999999"
    assert (
        "".join(cell for name, cell in zip(header, written, strict=True) if name.startswith("text"))
        == text
    )
    assert b"</f>" not in ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_cell_that_is_merged_downward_holds_for_each_row(run):
    with Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["site", "text"])
        sheet.merge_range(2, 1, 3, 1, "微博")
        sheet.write_column(2, 2, ["一", "二", "三"])
    run("in.xlsx", None)
    assert [row["site"] for row in rows()] == ["微博", "微博", None]

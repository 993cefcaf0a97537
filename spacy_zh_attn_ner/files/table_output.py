"""Writes a table as CSV or as an Excel workbook. No cell ever becomes a formula."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from spacy_zh_attn_ner.files.encoding import replace_surrogates
from spacy_zh_attn_ner.util.errors import OutputError

#: The headings, then each row.
type Table = Iterable[Sequence[Any]]

MAX_ROWS = 1_048_576
# Excel shows a longer number, such as a post's id, with an exponent, and rounds one of 16 digits.
_MAX_NUMBER = 10**11
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_DATE = re.compile(r"(?:19|2\d)\d\d-\d\d-\d\d(?P<time> \d\d:\d\d:\d\d)?", re.ASCII)
_COLUMN_WIDTH = 20


def as_string(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def write_csv(table: Table, path: Path) -> None:
    # Without a BOM, Excel would not take it for UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_as_csv_cell, row) for row in table)


def _as_csv_cell(value: Any) -> str:
    return _escape_formula(replace_surrogates(as_string(value)))


def write_xlsx(table: Table, path: Path) -> None:
    """Keeps numbers as numbers, and turns ISO dates into dates. All else is text."""
    with Workbook(
        path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    ) as book:
        sheet = book.add_worksheet()
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss"))
        sheet.freeze_panes(1, 0)
        for row, values in enumerate(table):
            if row == MAX_ROWS:
                raise OutputError(
                    f"A sheet holds {MAX_ROWS - 1:,} rows. Write CSV or JSONL instead."
                )
            if not row:
                sheet.set_column(0, max(len(values) - 1, 0), _COLUMN_WIDTH)
            for column, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif _is_number(value):
                    sheet.write_number(row, column, value)
                elif date := _as_date(text := as_string(value)):
                    sheet.write_datetime(row, column, date, moment if " " in text else day)
                elif text:
                    _write_text(sheet, row, column, replace_surrogates(text))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    # XlsxWriter would copy a text between these tags into the file as XML.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _is_number(value: Any) -> bool:
    return (type(value) is int and abs(value) < _MAX_NUMBER) or (
        type(value) is float and math.isfinite(value)
    )


def _as_date(text: str) -> datetime | None:
    if _DATE.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return None


def _escape_formula(cell: str) -> str:
    """Prefixes an apostrophe to a cell that Excel would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


TABLE_WRITERS: dict[str, Callable[[Table, Path], None]] = {"csv": write_csv, "xlsx": write_xlsx}

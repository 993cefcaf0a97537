"""Reads the sheets of an Excel workbook as cells, or as rows under a header."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from spacy_zh_attn_ner.files.json_rows import Rows
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.files.tables import Cells, read_cells
from spacy_zh_attn_ner.util.errors import InputError, MissingColumnError, RowError

SUFFIXES = ".xlsx", ".xlsm", ".xls"
#: The field that names a row's sheet, in a workbook that has several.
SHEET_FIELD = "sheet"
# From here on, a double no longer holds every whole number.
_MAX_EXACT = 2**53


class Sheet(NamedTuple):
    name: str
    #: The rows that are not blank. A date is ISO text, and an empty cell is None.
    rows: Iterator[tuple[Location, Cells]]
    is_alone: bool


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_sheets(path: Path) -> Iterator[Sheet]:
    """The sheets that are not hidden."""
    with _naming_damage(path), CalamineWorkbook.from_path(path) as book:
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                yield Sheet(sheet.name, _rows(book, path, sheet.name), len(book.sheet_names) == 1)


def read_workbook(path: Path, column: str) -> Rows:
    """The rows of every sheet that has the column. Each other sheet counts as one bad row."""
    problems: list[tuple[Location, RowError]] = []
    has_column = False
    for name, cells, is_alone in read_sheets(path):
        for location, row in read_cells(cells, column):
            if isinstance(row, MissingColumnError):
                problems.append((location, row))
                continue
            has_column = True
            if not is_alone and isinstance(row, dict):
                row.setdefault(SHEET_FIELD, name)
            yield location, row
    if problems and not has_column:
        raise InputError("\n".join(f"{location}: {error}" for location, error in problems))
    yield from problems


def _rows(book: CalamineWorkbook, path: Path, name: str) -> Iterator[tuple[Location, Cells]]:
    with _naming_damage(path):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    if not sheet.height:
        return
    # A cell that is merged downward holds for each of its rows.
    merges = defaultdict(list)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        merges[top].append((column - (sheet.start or (0, 0))[1], bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = list(map(_plain, row))
        if any(cell is not None and str(cell).strip() for cell in cells):
            for column, (value, bottom) in carried.items():
                cells[column] = value if index <= bottom else cells[column]
            own = ((n, bottom) for n, bottom in merges.get(index, ()) if 0 <= n < len(cells))
            carried |= {n: (cells[n], bottom) for n, bottom in own}
            yield Location(path, index + 1, sheet=name), cells


def _plain(cell: Any) -> Any:
    """The cell as JSON can hold it. Excel stores every number as a double."""
    match cell:
        case str():
            return cell or None
        case float() if cell.is_integer() and abs(cell) < _MAX_EXACT:
            return int(cell)
        case datetime() | date() | time() | timedelta():
            return str(cell)
    return cell


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}") from None

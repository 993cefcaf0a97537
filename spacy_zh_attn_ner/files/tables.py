"""Reads CSV, TSV or the cells of a sheet as rows, under a header that may stand below a title."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, zip_longest
from statistics import mode
from typing import Any, NamedTuple

from spacy_zh_attn_ner.files.cells import split_cells, split_rows
from spacy_zh_attn_ner.files.json_rows import Rows
from spacy_zh_attn_ner.files.source import Line, Location
from spacy_zh_attn_ner.util.errors import InputError, MissingColumnError, RowError

type Cells = list[Any]

MAX_TITLE_LINES = 20
# As in Excel. Each row holds every column, however short its line.
MAX_COLUMNS = 16_384
_DELIMITERS = ",\t;|"
# A blank line, or Excel's hint at the delimiter.
_PREAMBLE = re.compile(r"\s*|sep=.")


class _Header(NamedTuple):
    """A line, read as the header of a table."""

    names: list[str]
    delimiter: str = ""
    is_spaced: bool = False

    @classmethod
    def parse(cls, line: Line, delimiters: str = _DELIMITERS) -> _Header:
        def split(delimiter: str) -> _Header:
            is_spaced = f"{delimiter} " in line.text
            return cls(split_cells(line.text, delimiter, is_spaced), delimiter, is_spaced)

        return max(map(split, delimiters), key=lambda header: len(header.names))

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones with which a spreadsheet pads a row."""
        return max((n for n, name in enumerate(self.names, 1) if name.strip()), default=0)

    @property
    def n_filled(self) -> int:
        return sum(bool(name.strip()) for name in self.names)

    def position(self, column: str) -> int:
        """The column's number, counted from 1, or 0 if it is not there."""
        names = [name.strip().lower() for name in self.names]
        return names.index(column.lower()) + 1 if column.lower() in names else 0


def is_header(line: Line, column: str) -> bool:
    """Whether the line names several columns, with `column` among them."""
    header = _Header.parse(line)
    return len(header.names) > 1 and header.position(column) > 0


def read_table(lines: Iterator[Line], column: str) -> Rows:
    """The rows under the header. That is the first line that names `column`."""
    lines = dropwhile(lambda line: _PREAMBLE.fullmatch(line.text), lines)
    if not (top := list(islice(lines, MAX_TITLE_LINES + 1))):
        return
    headers = [_Header.parse(line) for line in top]
    at = _find_header(headers, column)
    header = headers[at]
    if header.position(column):
        titles = [(line.location, _Header.parse(line, header.delimiter)) for line in top[:at]]
        _require_titles(titles, header, top[at].location, column)
    if len(header.names) > MAX_COLUMNS:
        raise InputError(f"{top[at].location}: the table has over {MAX_COLUMNS:,} columns.")
    lines = chain(top[at + 1 :], lines)
    rows = split_rows(lines, header.delimiter, header.is_spaced, len(header.names))
    yield from _under(header, rows, header.position(column))


def read_cells(rows: Iterator[tuple[Location, Cells]], column: str) -> Rows:
    """Does what `read_table` does, for rows that are cells already, and all equally long."""
    if not (top := list(islice(rows, MAX_TITLE_LINES + 1))):
        return
    headers = [_Header(["" if cell is None else str(cell) for cell in cells]) for _, cells in top]
    header = headers[at := _find_header(headers, column)]
    if not header.position(column):
        names = ", ".join(map(repr, filter(None, header.names)))
        cause = f"no column {column!r} (--text-field may name one of {names})"
        yield top[at][0], MissingColumnError(cause)
        return
    titles = [(location, each) for (location, _), each in zip(top[:at], headers, strict=False)]
    _require_titles(titles, header, top[at][0], column)
    for location, row in _under(header, chain(top[at + 1 :], rows), 0):
        if isinstance(row, dict):  # A title or a stray note makes the sheet wider than the table.
            cells = zip(header.names, row.items(), strict=True)
            row = {name: value for heading, (name, value) in cells if heading or value is not None}
        yield location, row


def _under(header: _Header, rows: Iterator[tuple[Location, Cells | None]], min_cells: int) -> Rows:
    names = _distinct(header.names)
    for location, cells in rows:
        if cells is None:
            yield location, RowError("a quote is misplaced, or is not closed")
        elif not any(str(cell).strip() for cell in cells) or (
            cells == header.names and len(cells) > 1
        ):
            continue  # Files that were joined end to end repeat their header.
        elif any(cells[len(names) :]) or len(cells) < min_cells:
            yield location, RowError(f"{len(cells)} cells under {len(names)} headings")
        else:
            yield location, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _find_header(headers: list[_Header], column: str) -> int:
    """The index of the first line that names the column, or else of the likeliest header."""
    at = next((n for n, header in enumerate(headers) if header.position(column)), None)
    if at is None:  # Every row will be refused, with the names in that header.
        usual = mode([header.width for header in headers if header.width] or [0])
        return next(n for n, header in enumerate(headers) if header.width >= usual)
    return at


def _require_titles(
    above: list[tuple[Location, _Header]], header: _Header, location: Location, column: str
) -> None:
    """The lines above the header are a title, so they must have fewer cells."""
    for own_location, line in above:
        if line.n_filled >= max(header.n_filled, 2):
            raise InputError(
                f"{own_location} may be the header, but only line {location.line} has "
                f"{column!r}. Delete the lines above the header, or name another column."
            )


def _distinct(headings: list[str]) -> list[str]:
    """The headings, with its column's index added to each one that is a repeat."""
    names: dict[str, None] = {}
    for n, name in enumerate(headings):
        while name in names:
            name = f"{name}.{n}"
        names[name] = None
    return list(names)

"""Reads CSV and TSV files as rows, under a header that may stand below a title."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, zip_longest
from statistics import mode
from typing import NamedTuple

from spacy_zh_attn_ner.files.cells import split_cells, split_rows
from spacy_zh_attn_ner.files.json_rows import Rows
from spacy_zh_attn_ner.files.source import Line
from spacy_zh_attn_ner.util.errors import InputError, RowError

MAX_TITLE_LINES = 20
# As in Excel. Each row holds every column, however short its line.
MAX_COLUMNS = 16_384
_DELIMITERS = ",\t;|"
# A blank line, or Excel's hint at the delimiter.
_PREAMBLE = re.compile(r"\s*|sep=.")


class _Header(NamedTuple):
    """A line, read as the header of a table."""

    names: list[str]
    delimiter: str
    is_spaced: bool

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

    def position(self, column: str) -> int:
        """The column's number, counted from 1, or 0 if it is not there."""
        names = [name.strip().lower() for name in self.names]
        return names.index(column.lower()) + 1 if column.lower() in names else 0


def is_header(line: Line, column: str) -> bool:
    """Whether the line names several columns, with `column` among them."""
    header = _Header.parse(line)
    return len(header.names) > 1 and header.position(column) > 0


def read_table(lines: Iterator[Line], column: str | None = None) -> Rows:
    """The rows under the header. That is the first line, or the first that names `column`."""
    lines = dropwhile(lambda line: _PREAMBLE.fullmatch(line.text), lines)
    if not (top := list(islice(lines, MAX_TITLE_LINES + 1))):
        return
    at = _find_header(top, column) if column else 0
    headings, delimiter, is_spaced = header = _Header.parse(top[at])
    if len(headings) > MAX_COLUMNS:
        raise InputError(f"{top[at].location}: the table has over {MAX_COLUMNS:,} columns.")
    names, lines = _distinct(headings), chain(top[at + 1 :], lines)
    min_cells = header.position(column) if column else 0
    for location, cells in split_rows(lines, delimiter, is_spaced, len(names)):
        if cells is None:
            yield location, RowError("a quote is misplaced, or is not closed")
        elif not any(cell.strip() for cell in cells) or (cells == headings and len(cells) > 1):
            continue  # Files that were joined end to end repeat their header.
        elif any(cells[len(names) :]) or len(cells) < min_cells:
            yield location, RowError(f"{len(cells)} cells under {len(names)} headings")
        else:
            yield location, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _find_header(top: list[Line], column: str) -> int:
    """The index of the header. The lines above it are a title, so they must have fewer cells."""
    headers = [_Header.parse(line) for line in top]
    at = next((n for n, header in enumerate(headers) if header.position(column)), None)
    if at is None:  # Every row will be refused, with the names in the likeliest header.
        usual = mode([header.width for header in headers if header.width] or [0])
        return next(n for n, header in enumerate(headers) if header.width >= usual)
    for line in top[:at]:
        if _Header.parse(line, headers[at].delimiter).width >= max(headers[at].width, 2):
            raise InputError(
                f"{line.location} may be the header, but only line {top[at].location.line} has "
                f"{column!r}. Delete the lines above the header, or name another column."
            )
    return at


def _distinct(headings: list[str]) -> list[str]:
    """The headings, with its column's index added to each one that is a repeat."""
    names: dict[str, None] = {}
    for n, name in enumerate(headings):
        while name in names:
            name = f"{name}.{n}"
        names[name] = None
    return list(names)

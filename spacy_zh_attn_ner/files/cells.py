"""Splits lines of CSV and TSV into cells. A stray quote costs its own line, and no other."""

from collections import deque
from collections.abc import Iterator
from importlib.util import find_spec, module_from_spec
from itertools import islice
from typing import Any

from spacy_zh_attn_ner.files.source import Line, Location

_MAX_LINES_PER_ROW = 5000
_MAX_CELL_LENGTH = 2**24


def _private_csv() -> Any:
    """Loads a private copy of the module behind `csv`, whose cell size limit is process-wide."""
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_CELL_LENGTH)
    return module


_csv = _private_csv()


def split_cells(line: str, delimiter: str, is_spaced: bool = False) -> list[str]:
    """The cells of one line, without their quotes."""
    try:
        return next(_csv.reader([line], delimiter=delimiter, skipinitialspace=is_spaced))
    except _csv.Error:  # A cell is too long.
        return [line]


def split_rows(
    lines: Iterator[Line], delimiter: str, is_spaced: bool, width: int
) -> Iterator[tuple[Location, list[str] | None]]:
    """Yields each row's cells, or None where its quoting is broken."""
    pushed_back: deque[Line] = deque()
    consumed: list[Line] = []

    def consume() -> Iterator[str]:
        while line := pushed_back.popleft() if pushed_back else next(lines, None):
            consumed.append(line)
            yield f"{line.text}\n"

    while True:
        consumed.clear()
        # A quote left open here would run on to the same fault as the one that was pushed back.
        texts = islice(consume(), 1 if len(pushed_back) > 1 else _MAX_LINES_PER_ROW)
        cells: list[str] | None
        try:
            cells = next(
                _csv.reader(texts, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
            )
        except StopIteration:
            return
        except _csv.Error:
            cells = None
        # Much TSV is written with no quoting, so a text may just start with a quote.
        may_be_plain = delimiter == "\t" if len(consumed) > 1 else cells is None
        is_plain = may_be_plain and all(
            line.text.count(delimiter) == width - 1 for line in consumed[:2]
        )
        if is_plain or cells is None:
            pushed_back.extendleft(reversed(consumed[1:]))
        yield consumed[0].location, consumed[0].text.split(delimiter) if is_plain else cells

"""CSV and TSV lines to rows. A stray quote costs its own line, and not those after it."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice, zip_longest

from spacy_zh_attn_ner.corpus.json_rows import JsonObject, UnusableRow
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.files.source import Line

_MOST_LINES_IN_A_ROW = 5000
_LONGEST_CELL = 2**24


def read_table(lines: Iterator[Line]) -> Iterator[tuple[Place, JsonObject | UnusableRow]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    heading = next(lines).text
    if re.fullmatch("sep=.", heading):  # Excel's hint.
        heading = next((line.text for line in lines), "")
    delimiter = max(",\t;", key=heading.count)
    is_spaced = f"{delimiter} " in heading
    names = next(csv.reader([heading], delimiter=delimiter, skipinitialspace=is_spaced))
    names = [f"{name}.{n}" if name in names[:n] else name for n, name in enumerate(names)]
    for place, cells in _split(lines, delimiter, is_spaced, len(names)):
        if cells is None:
            yield place, UnusableRow("a quote is misplaced, or is not closed")
        elif any(cells[len(names) :]):
            yield place, UnusableRow(f"{len(cells)} cells under {len(names)} headings")
        elif any(cell.strip() for cell in cells):
            yield place, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def _split(
    lines: Iterator[Line], delimiter: str, is_spaced: bool, width: int
) -> Iterator[tuple[Place, list[str] | None]]:
    returned: deque[Line] = deque()
    taken: list[Line] = []

    def take() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, None):
            taken.append(line)
            yield f"{line.text}\n"

    while True:
        taken.clear()
        texts = islice(take(), _MOST_LINES_IN_A_ROW)
        cells: list[str] | None
        try:
            cells = next(
                csv.reader(texts, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            cells = None
        # Much TSV is written with no quoting, so a text may just start with a quote.
        may_be_plain = delimiter == "\t" if len(taken) > 1 else cells is None
        is_plain = may_be_plain and all(
            line.text.count(delimiter) == width - 1 for line in taken[:2]
        )
        if is_plain or cells is None:
            returned.extendleft(reversed(taken[1:]))
        yield taken[0].place, taken[0].text.split(delimiter) if is_plain else cells

"""Text, JSONL and CSV files to rows, one at a time."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from spacy_zh_attn_ner.batch.fields import Row
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import PIPE, Line, Source

#: Each row with its place, or why the record there gives none.
Rows = Iterator[tuple[Place, Row | UnusableRow]]

SUFFIXES = {".txt": "text", ".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
_UNDECODED = re.compile(r"[\udc80-\udcff]")
_DAMAGED = "damaged, or in another encoding (name it with --encoding)"
_LONGEST_CELL = 2**24


def list_files(path: Path) -> list[Path]:
    if path == PIPE or not path.is_dir():
        return [path]
    if files := [file for file in Source(path).files() if file.suffix.lower() in SUFFIXES]:
        return files
    raise CorpusError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}.")


def read_rows(path: Path, format: str | None, encoding: str | None, text_field: str) -> Rows:
    """Without `format`, the suffix tells. A pipe or a .txt file may hold JSON lines too."""
    lines = Source(path, encoding, errors="surrogateescape").lines(Report())
    if first := next((line for line in lines if line.text.strip()), None):
        format = format or SUFFIXES.get(path.suffix.lower(), "text")
        is_json = format == "text" and isinstance(_json_row(first.text), dict)
        yield from READERS["jsonl" if is_json else format](chain([first], lines), text_field)


def _read_text(lines: Iterator[Line], text_field: str) -> Rows:
    for place, text in lines:
        if text.strip():
            yield place, UnusableRow(_DAMAGED) if _UNDECODED.search(text) else {text_field: text}


def _read_jsonl(lines: Iterator[Line], text_field: str) -> Rows:
    return ((place, _json_row(text)) for place, text in lines if text.strip())


def _json_row(line: str) -> Row | UnusableRow:
    try:
        return UnusableRow(_DAMAGED) if _UNDECODED.search(line) else parse_object(line)
    except UnusableRow as error:
        return error


def _read_csv(lines: Iterator[Line], text_field: str) -> Rows:
    (path, first_line, _), heading = next(lines)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    texts = (f"{text}\n" for text in chain([heading], (line.text for line in lines)))
    # Lenient, an unclosed quote would silently swallow every row up to the next one.
    table = csv.reader(texts, delimiter=max(",\t;", key=heading.count), strict=True)
    names: list[str] = []
    while True:
        place = Place(path, first_line + table.line_num)
        try:
            cells = next(table)
        except StopIteration:
            return
        except csv.Error as error:
            last = first_line + table.line_num - 1
            if last > place.line or not names:
                raise CorpusError(f"{place}: a quote is not closed by line {last}.") from None
            yield place, UnusableRow(f"misplaced quote ({error})")
            continue
        if not names:
            names = _distinct(cells)
        elif any(cell.strip() for cell in cells):
            yield place, _csv_row(names, cells)


def _distinct(names: list[str]) -> list[str]:
    return [f"{name}.{n}" if name in names[:n] else name for n, name in enumerate(names)]


def _csv_row(names: list[str], cells: list[str]) -> Row | UnusableRow:
    if any(cells[len(names) :]):
        return UnusableRow(f"{len(cells)} cells under {len(names)} headings")
    if any(map(_UNDECODED.search, cells)):
        return UnusableRow(_DAMAGED)
    return dict(zip_longest(names, cells[: len(names)], fillvalue=""))


READERS: dict[str, Callable[[Iterator[Line], str], Rows]] = {
    "text": _read_text,
    "jsonl": _read_jsonl,
    "csv": _read_csv,
}

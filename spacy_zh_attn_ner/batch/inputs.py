"""Text, JSONL and CSV files to rows, one at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from spacy_zh_attn_ner.batch.fields import Row
from spacy_zh_attn_ner.batch.tables import read_table
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object, read_objects
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import PIPE, Line, Source

#: Each row with its place, or why the record there gives none.
Rows = Iterator[tuple[Place, Row | UnusableRow]]

FORMATS = ("text", "jsonl", "csv")
SUFFIXES = {".txt": None, ".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
_UNDECODED = re.compile(r"[\udc80-\udcff]")


def read_input(source: Source, format: str | None, text_field: str, report: Report) -> Rows:
    """A file, a pipe or a folder. Plain text from a folder says where it came from."""
    is_folder = source.path != PIPE and source.path.is_dir()
    for path in _list_folder(source) if is_folder else [source.path]:
        damaged: set[int] = set()
        lines = _noting_damage(
            source._replace(path=path, errors="surrogateescape"), report, damaged
        )
        if (first := next((line for line in lines if line.text.strip()), None)) is None:
            continue
        lines, rows = chain([first], lines), None
        match format or SUFFIXES.get(path.suffix.lower()) or _guess_format(first):
            case "csv":
                rows = read_table(lines)
            case "jsonl":
                rows = read_objects(lines)
            case _:
                rows = _read_text(lines, text_field, is_folder)
        for place, row in rows:
            # Only a row that holds an undecoded byte is damaged, and few files have any.
            if damaged and (
                place.line in damaged if isinstance(row, UnusableRow) else "\\udc" in repr(row)
            ):
                row = UnusableRow("damaged, or in another encoding (name it with --encoding)")
            yield place, row


def _list_folder(source: Source) -> list[Path]:
    if files := [file for file in source.files() if file.suffix.lower() in SUFFIXES]:
        return files
    raise CorpusError(f"{source.path} holds no file that ends in {', '.join(SUFFIXES)}.")


def _noting_damage(source: Source, report: Report, damaged: set[int]) -> Iterator[Line]:
    for line in source.lines(report):
        if _UNDECODED.search(line.text):
            damaged.add(line.place.line)
        yield line


def _guess_format(first: Line) -> str:
    return "text" if isinstance(parse_object(first.text), UnusableRow) else "jsonl"


def _read_text(lines: Iterator[Line], text_field: str, with_place: bool) -> Rows:
    for place, text in lines:
        if text.strip():
            origin = {"file": place.path.as_posix(), "line": place.line} if with_place else {}
            yield place, origin | {text_field: text}

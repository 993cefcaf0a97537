"""Text, JSONL and CSV files to rows, one at a time."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from spacy_zh_attn_ner.batch.fields import Row
from spacy_zh_attn_ner.batch.tables import read_table
from spacy_zh_attn_ner.batch.tally import Tally
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object, read_objects
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import PIPE, Line, Source

#: Each row with its place, or why the record there gives none.
Rows = Iterator[tuple[Place, Row | UnusableRow]]

FORMATS = ("text", "jsonl", "csv")
SUFFIXES = {".txt": None, ".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
# How `repr` shows a byte that could not be decoded.
_UNDECODED = re.compile(r"(?<!\\)\\udc[89a-f]")
_DAMAGED = "damaged, or in another encoding (name it with --encoding)"


def read_rows(
    tally: Tally,
    report: Report,
    max_length: int,
    format: str | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    """The usable rows of the tally's file, folder or pipe."""
    for path in list_files(tally.source):
        source, is_in_folder = Source(path, encoding), path != tally.source
        rows = read_file(source, format, tally.fields.text, report, is_in_folder)
        yield from tally.usable(rows, max_length)
    tally.finish()


def list_files(path: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    if path == PIPE or not path.is_dir():
        return [path]
    if files := [file for file in Source(path).files() if file.suffix.lower() in suffixes]:
        return files
    raise CorpusError(f"{path} holds no file that ends in {', '.join(suffixes)}.")


def read_file(
    source: Source, format: str | None, text_field: str, report: Report, with_place: bool
) -> Rows:
    """With `with_place`, a line of plain text says where it came from."""
    lines = source._replace(errors="surrogateescape").lines(report)
    if (first := next((line for line in lines if line.text.strip()), None)) is None:
        return
    lines = chain([first], lines)
    match format or SUFFIXES.get(source.path.suffix.lower()) or _guess_format(first):
        case "csv":
            rows = read_table(lines)
        case "jsonl":
            rows = read_objects(lines)
        case _:
            rows = _read_text(lines, text_field, with_place)
    for place, row in rows:
        shown = row.shown if isinstance(row, UnusableRow) else repr(row)
        yield place, UnusableRow(_DAMAGED) if _UNDECODED.search(shown) else row


def _guess_format(first: Line) -> str:
    return "text" if isinstance(parse_object(first.text), UnusableRow) else "jsonl"


def _read_text(lines: Iterator[Line], text_field: str, with_place: bool) -> Rows:
    for place, text in lines:
        if text.strip():
            origin = {"file": place.path.as_posix(), "line": place.line} if with_place else {}
            yield place, origin | {text_field: text}

"""Text, JSONL and CSV files to rows, one at a time."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.validation import Tally
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow, parse_object, read_objects
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.files.source import PIPE, Line, Source
from spacy_zh_attn_ner.files.tables import read_table

#: Each row with its place, or why the record there gives none.
Rows = Iterator[tuple[Place, Row | UnusableRow]]

FORMATS = ("text", "jsonl", "csv")
SUFFIXES = {".txt": None, ".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "csv"}
# How `repr` shows a byte that could not be decoded.
_UNDECODED = re.compile(r"(?<!\\)\\udc[89a-f]")
_DAMAGED = "damaged, or in another encoding (name it with --encoding)"


class Input(NamedTuple):
    """A file, a folder or a pipe of texts."""

    path: Path
    fields: Fields = Fields()
    format: str | None = None
    encoding: str | None = None

    def check(self) -> None:
        if self.path != PIPE and not self.path.exists():
            raise CorpusError(f"There is no {self.path}.")
        if self.format not in (None, *FORMATS):
            raise CorpusError(f"--input-format must be one of {', '.join(FORMATS)}.")

    def usable_rows(self, tally: Tally, report: Report, max_length: int) -> Iterator[Row]:
        for path in list_files(self.path):
            yield from tally.usable(self.read_file(path, report), max_length)
        tally.finish()

    def read_file(self, path: Path, report: Report) -> Rows:
        """A line of plain text from a folder says where it came from."""
        lines = Source(path, self.encoding, errors="surrogateescape").lines(report)
        if (first := next((line for line in lines if line.text.strip()), None)) is None:
            return
        lines = chain([first], lines)
        match self.format or SUFFIXES.get(path.suffix.lower()) or _guess_format(first):
            case "csv":
                rows = read_table(lines)
            case "jsonl":
                rows = read_objects(lines)
            case _:
                rows = _read_text(lines, self.fields.text, with_place=path != self.path)
        for place, row in rows:
            shown = row.shown if isinstance(row, UnusableRow) else repr(row)
            yield place, UnusableRow(_DAMAGED) if _UNDECODED.search(shown) else row


def list_files(path: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    if path == PIPE or not path.is_dir():
        return [path]
    if files := [file for file in Source(path).files() if file.suffix.lower() in suffixes]:
        return files
    raise CorpusError(f"{path} holds no file that ends in {', '.join(suffixes)}.")


def _guess_format(first: Line) -> str:
    return "text" if isinstance(parse_object(first.text), UnusableRow) else "jsonl"


def _read_text(lines: Iterator[Line], text_field: str, with_place: bool) -> Rows:
    for place, text in lines:
        if text.strip():
            origin = {"file": place.path.as_posix(), "line": place.line} if with_place else {}
            yield place, origin | {text_field: text}

"""Reads rows from text, JSONL and CSV files, one at a time."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files.json_rows import Rows, parse_object, read_objects
from spacy_zh_attn_ner.files.source import PIPE, Encodings, Line, Source
from spacy_zh_attn_ner.files.tables import read_table
from spacy_zh_attn_ner.util.errors import InputError, RowError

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
            raise InputError(f"There is no {self.path}.")
        if self.format not in (None, *FORMATS):
            raise InputError(f"--input-format must be one of {', '.join(FORMATS)}.")

    def usable_rows(
        self, validator: RowValidator, encodings: Encodings, max_length: int
    ) -> Iterator[Row]:
        for path in list_files(self.path):
            yield from validator.usable(self.read_file(path, encodings), max_length)
        validator.finish()

    def read_file(self, path: Path, encodings: Encodings) -> Rows:
        """Yields each row with its location. Plain text from a folder gets `file` and `line`."""
        lines = Source(path, self.encoding, errors="surrogateescape").lines(encodings)
        if (first := next((line for line in lines if line.text.strip()), None)) is None:
            return
        lines = chain([first], lines)
        match self.format or SUFFIXES.get(path.suffix.lower()) or _guess_format(first):
            case "csv":
                rows = read_table(lines)
            case "jsonl":
                rows = read_objects(lines)
            case _:
                rows = _read_text(lines, self.fields.text, with_location=path != self.path)
        for location, row in rows:
            shown = row.shown if isinstance(row, RowError) else repr(row)
            yield location, RowError(_DAMAGED) if _UNDECODED.search(shown) else row


def list_files(path: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    if path == PIPE or not path.is_dir():
        return [path]
    if files := [file for file in Source(path).files() if file.suffix.lower() in suffixes]:
        return files
    raise InputError(f"{path} holds no file that ends in {', '.join(suffixes)}.")


def _guess_format(first: Line) -> str:
    return "text" if isinstance(parse_object(first.text), RowError) else "jsonl"


def _read_text(lines: Iterator[Line], text_field: str, with_location: bool) -> Rows:
    for location, text in lines:
        if text.strip():
            origin = (
                {"file": location.path.as_posix(), "line": location.line} if with_location else {}
            )
            yield location, origin | {text_field: text}

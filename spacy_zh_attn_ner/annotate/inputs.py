"""Reads rows from text, JSONL, CSV and Excel files, one at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy_zh_attn_ner.annotate.fields import ADDED, Fields, Row, find, key_of, renamed
from spacy_zh_attn_ner.annotate.folders import list_files
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files import workbooks
from spacy_zh_attn_ner.files.compression import content_suffix
from spacy_zh_attn_ner.files.json_rows import Rows, read_objects, starts_json
from spacy_zh_attn_ner.files.source import PIPE, Encodings, Line, Source
from spacy_zh_attn_ner.files.tables import is_header, read_table
from spacy_zh_attn_ner.util.errors import InputError, RowError

FORMATS = ("text", "jsonl", "csv", "xlsx")
#: The format of each suffix. Where it is None, the first line decides.
SUFFIXES: dict[str, str | None] = {
    ".txt": None,
    **dict.fromkeys([".jsonl", ".ndjson", ".jsonlines", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys(workbooks.SUFFIXES, "xlsx"),
}
# How `repr` shows a byte that could not be decoded, after any backslashes of the text's own.
_UNDECODED = re.compile(r"\\(?<!\\\\)(?:\\\\)*udc[89a-f]")
_DAMAGED = "damaged, or in another encoding (name it with --encoding)"


class Input(NamedTuple):
    """A file, a folder or a pipe of texts."""

    path: Path
    fields: Fields = Fields()
    format: str | None = None
    encoding: str | None = None

    def require_path(self) -> None:
        if self.path != PIPE and not self.path.exists():
            raise InputError(f"There is no {self.path}.")

    def check(self) -> None:
        self.require_path()
        if self.format not in (None, *FORMATS):
            raise InputError(f"--input-format must be one of {', '.join(FORMATS)}.")
        if taken := [name for name in self.fields if name and name.lower() in ADDED]:
            raise InputError(f"The output has a field {taken[0]!r} of its own. Rename yours.")

    def usable_rows(
        self, validator: RowValidator, encodings: Encodings, max_length: int
    ) -> Iterator[Row]:
        files, passed_over = list_files(self.path, SUFFIXES)
        validator.pass_over(passed_over)
        for path in files:
            yield from validator.usable(self.read_file(path, encodings), max_length)
        validator.finish()

    def count_rows(self) -> int | None:
        """The number of records, bad ones too, unless the input can be read only once."""
        files, _ = list_files(self.path, SUFFIXES)
        if not all(path.is_file() and path != PIPE for path in files):
            return None
        return sum(1 for path in files for _ in self.read_file(path, Encodings()))

    def _read_workbook(self, path: Path) -> Rows:
        """An empty cell is an empty text, as it is in a CSV file."""
        for location, row in workbooks.read_workbook(path, self.fields.text):
            if isinstance(row, dict) and find(row, self.fields.text) is None:
                row[key_of(row, self.fields.text) or self.fields.text] = ""
            yield location, row

    def read_file(self, path: Path, encodings: Encodings) -> Rows:
        """Yields each row with its location. Plain text from a folder gets `file` and `line`."""
        if (self.format or SUFFIXES.get(path.suffix.lower())) == "xlsx":
            yield from self._read_workbook(path)
            return
        lines = Source(path, self.encoding, errors="surrogateescape").lines(encodings)
        if (first := next((line for line in lines if line.text.strip()), None)) is None:
            return
        lines, name = chain([first], lines), self.fields.text
        format = self.format or SUFFIXES.get(content_suffix(path)) or _guess_format(first, name)
        rows: Rows
        match format:
            case "csv":
                rows = read_table(lines, name)
            case "jsonl":
                rows = read_objects(lines)
            case _:
                rows = ((location, {name: text}) for location, text in lines if text.strip())
        for location, row in rows:
            if _UNDECODED.search(row.shown if isinstance(row, RowError) else repr(row)):
                row = RowError(_DAMAGED)
            elif isinstance(row, dict) and format == "text" and path != self.path:
                row = renamed({"file": path.as_posix(), "line": location.line}, row) | row
            yield location, row


def _guess_format(first: Line, text_field: str) -> str:
    if starts_json(first.text):
        return "jsonl"
    return "csv" if is_header(first, text_field) else "text"

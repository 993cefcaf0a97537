"""Says what a refused file seems to be, since the line at which reading failed may not show it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from spacy_zh_attn_ner.corpus.layout import find_layout
from spacy_zh_attn_ner.files.source import Encodings, Line, Source
from spacy_zh_attn_ner.files.tables import split_cells
from spacy_zh_attn_ner.util.errors import CorpusError, InputError, excerpt

_LINES_SAMPLED = 20
_LONGEST_LINE = 10_000
_JSON = re.compile(r'\s*[\[{][\s\[{]*("|$)')
_COLUMN_FORMATS = "conll", "weibo"
_JSON_FORMATS = "jsonl", "cluener", "cfsc", "sohu", "label-studio"


class WrongFormatError(CorpusError):
    """A file is not in the format that was named."""


@contextmanager
def with_hint(source: Source, format: str) -> Iterator[None]:
    """Puts what the file seems to be before the message of a `WrongFormatError`."""
    try:
        yield
    except WrongFormatError as error:
        # A pipe cannot be read again.
        if not source.path.is_file() or not (hint := _hint(_head(source), format)):
            raise
        raise WrongFormatError(f"{hint}\n{error}") from None


def _head(source: Source) -> list[Line]:
    lines = (line for line in source.lines(Encodings()) if line.text.strip())
    try:
        return [Line(place, text[:_LONGEST_LINE]) for place, text in islice(lines, _LINES_SAMPLED)]
    except InputError:
        return []


def _hint(lines: list[Line], format: str) -> str | None:
    if json := next((line for line in lines if _JSON.match(line.text)), None):
        if format not in _JSON_FORMATS:
            return f"{json.location.path} holds JSON. Use --format jsonl."
        return _title_above(json, lines, "the JSON", " Remove it.")
    if format not in _COLUMN_FORMATS and find_layout([line.text for line in lines]):
        return f"{lines[0].location.path} has a token and a tag on each line. Use --format conll."
    if header := _header(lines):
        title = _title_above(header, lines, "the header", " ") or ""
        return (
            f"{title}{header.location} starts a table (CSV or TSV): {excerpt(header.text)}. "
            "A table is read only if each row has one token and its tag, with --format conll. "
            "Save texts with their spans as JSON rows, for --format jsonl."
        )
    return None


def _title_above(line: Line, lines: list[Line], what: str, after: str) -> str | None:
    title = lines[0]
    if title is line:
        return None
    return f"{title.location}: {excerpt(title.text)} is a title above {what}.{after}"


def _header(lines: list[Line]) -> Line | None:
    """The first line from which on all lines have the same number of cells, and it fills them."""
    for delimiter in ",\t;":
        table = [split_cells(line.text, delimiter) for line in lines]
        for n, cells in enumerate(table[:-1]):
            if sum(map(bool, cells)) > 1 and all(len(row) == len(cells) for row in table[n:]):
                return lines[n]
    return None

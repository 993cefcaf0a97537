"""Reads a user's list of names, for a dictionary or a gazetteer."""

from collections.abc import Iterator
from typing import Any

from spacy_zh_attn_ner.files.cells import split_cells
from spacy_zh_attn_ner.files.json_rows import parse_object
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.errors import InputError, RowError, excerpt

#: An entry, in the shape that spaCy's `EntityRuler` takes.
type Pattern = dict[str, Any]


def read_names(source: Source, encodings: Encodings) -> Iterator[Pattern]:
    """The entries of a file whose lines hold a name, a label and perhaps an id, or JSON."""
    for location, line in source.lines(encodings):
        if not line.strip():
            continue
        if isinstance(pattern := parse_object(line), RowError):
            pattern = dict(
                zip(("pattern", "label", "id", "more"), _cells(line.strip()), strict=False)
            )
        # "Apple, Inc.,ORG" must not pass for the label "Inc.".
        is_misread = "more" in pattern or str(pattern.get("label")).endswith(".")
        if is_misread or not (pattern.get("pattern") and pattern.get("label")):
            raise InputError(f"{location}: {excerpt(line)} is not a name, a tab and a label.")
        yield pattern


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t,，" if mark in line), "\t")
    cells = line.split("\t") if delimiter == "\t" else split_cells(line, delimiter)
    return [cell.strip() for cell in cells]

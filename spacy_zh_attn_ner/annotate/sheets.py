"""Lays annotated rows out as a table for Excel, and puts such a table's rows together again."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from spacy_zh_attn_ner.annotate.fields import ADDED, Fields, Row, renamed
from spacy_zh_attn_ner.files.table_output import as_string, unescape_formula
from spacy_zh_attn_ner.files.tables import MAX_COLUMNS
from spacy_zh_attn_ner.util.errors import OutputError

# A cell holds at most 32,767 UTF-16 units.
_CELL_LENGTH = 30_000
_CONTINUED = re.compile(r"(.*) \(\d+\)")


def to_table(lines: Iterable[bytes], fields: Fields) -> Iterator[list[Any]]:
    """The headings and the rows. It reads `lines` twice, first to find the columns."""
    widths: Counter[str] = Counter()
    for line in lines:
        row = json.loads(line)
        # A cell is about as long as its line at most, so a short line need not be laid out.
        cells = _cells(row, fields, is_blank=len(line) < _CELL_LENGTH)
        for name, value in cells.items():
            widths[name] = max(widths[name], len(_pieces(value)))
    names = sorted(widths, key=lambda name: name in ("entities", *ADDED))
    columns = [(name, n) for name in names for n in range(widths[name])]
    if len(columns) > MAX_COLUMNS:
        raise OutputError(f"The rows need over {MAX_COLUMNS:,} columns. Write JSONL instead.")
    yield [f"{name} ({n + 1})" if n else name for name, n in columns]
    for line in lines:
        pieces = {name: _pieces(value) for name, value in _cells(json.loads(line), fields).items()}
        yield [own[n] if n < len(own := pieces.get(name, [])) else None for name, n in columns]


def from_table(cells: Row) -> Row:
    """The row that `to_table` laid out. Raises ValueError if the entities are no longer JSON."""
    row: Row = {}
    for name, value in cells.items():
        value = unescape_formula(value) if isinstance(value, str) else value
        if (match := _CONTINUED.fullmatch(name)) and len(str(row.get(match[1]))) >= _CELL_LENGTH:
            row[match[1]] += as_string(value)
        else:
            row[name] = value
    row.pop("entities", None)
    return row | {name: json.loads(row[name]) for name in ADDED if isinstance(row.get(name), str)}


def _cells(row: Row, fields: Fields, is_blank: bool = False) -> Row:
    inputs = renamed({k: v for k, v in row.items() if k not in ADDED}, ["entities"])
    summary = "" if is_blank else "; ".join(dict.fromkeys(map(_summary, fields.ents_of(row))))
    cells = inputs | {"entities": summary} | {name: row[name] for name in ADDED if name in row}
    return dict.fromkeys(cells) if is_blank else cells


def _pieces(value: Any) -> list[Any]:
    if not isinstance(value, str | list | dict):
        return [value]
    text = as_string(value)
    return [text[n : n + _CELL_LENGTH] for n in range(0, len(text), _CELL_LENGTH)] or [None]


def _summary(ent: Row) -> str:
    return f"{ent['text']} ({', '.join(filter(None, [ent['label'], ent['sentiment']]))})"

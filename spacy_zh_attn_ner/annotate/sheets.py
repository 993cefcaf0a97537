"""Writes annotated rows as a CSV file that Excel opens correctly."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spacy_zh_attn_ner.annotate.fields import ADDED, Fields, Row, renamed
from spacy_zh_attn_ner.files.tables import MAX_COLUMNS
from spacy_zh_attn_ner.util.errors import OutputError

# Excel spills a cell of more than 32,767 UTF-16 units into the rows below.
_CELL_LENGTH = 30_000
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_sheet(lines: Iterable[bytes], fields: Fields, path: Path) -> None:
    """Writes the CSV file. It reads `lines` twice, first to find the columns."""
    widths: Counter[str] = Counter()
    for line in lines:
        for name, text in _cells(json.loads(line), fields).items():
            widths[name] = max(widths[name], (len(text) - 1) // _CELL_LENGTH + 1, 1)
    names = sorted(widths, key=lambda name: name in ("entities", *ADDED))
    columns = [(name, n) for name in names for n in range(widths[name])]
    if len(columns) > MAX_COLUMNS:
        raise OutputError(f"The rows need over {MAX_COLUMNS:,} columns. Write JSONL instead.")
    # Without a BOM, Excel would not take it for UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(_escape_formula(f"{name} ({n + 1})" if n else name) for name, n in columns)
        for line in lines:
            cells = _cells(json.loads(line), fields)
            pieces = (_piece(cells.get(name, ""), n) for name, n in columns)
            table.writerow(map(_escape_formula, pieces))


def _cells(row: Row, fields: Fields) -> dict[str, str]:
    inputs = renamed({k: v for k, v in row.items() if k not in ADDED}, ["entities"])
    summary = "; ".join(dict.fromkeys(map(_summary, fields.ents_of(row))))
    values = inputs | {"entities": summary} | {name: row[name] for name in ADDED if name in row}
    return {name: _as_string(value) for name, value in values.items()}


def _piece(text: str, n: int) -> str:
    return text[n * _CELL_LENGTH : (n + 1) * _CELL_LENGTH]


def _summary(ent: Row) -> str:
    return f"{ent['text']} ({', '.join(filter(None, [ent['label'], ent['sentiment']]))})"


def _as_string(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _escape_formula(cell: str) -> str:
    """Prefixes an apostrophe to a cell that Excel would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell

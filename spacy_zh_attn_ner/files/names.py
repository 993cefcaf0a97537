"""Reads a user's list of names, for a dictionary or a gazetteer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy_zh_attn_ner.files.cells import split_cells
from spacy_zh_attn_ner.files.json_rows import parse_object
from spacy_zh_attn_ner.files.name_columns import LABEL_VALUE, NUMBER, Row, find_columns
from spacy_zh_attn_ner.files.source import Encodings, Line, Source
from spacy_zh_attn_ner.files.workbooks import is_workbook, read_sheets
from spacy_zh_attn_ner.util.errors import InputError, excerpt

#: The label of a name that was listed without one.
DEFAULT_LABEL = "NAME"

_JIEBA_LABELS = {"nr": "PER", "nrfg": "PER", "nrt": "PER", "ns": "LOC", "nt": "ORG"}
_JIEBA_TAG = r"nrfg|n[grstz]t?|eng|[a-z]|v[dgn]|a[dgn]"
_JIEBA_LINE = re.compile(rf"(?P<name>.+?)(?: +(?P<count>\d+))?(?: +(?P<tag>{_JIEBA_TAG}))?")
_ALIAS_SEPARATOR = re.compile(r"[|｜、;；,，\n]")


class Entry(NamedTuple):
    """A name, or a token pattern as spaCy's `Matcher` takes it. Aliases share an id."""

    pattern: str | list[dict[str, Any]]
    label: str = DEFAULT_LABEL
    id: str = ""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Entry:
        """Takes a pattern as `entity_ruler` does."""
        pattern, id_ = fields.get("pattern"), fields.get("id")
        if not (isinstance(pattern, str | list) and pattern):
            raise ValueError(f'{excerpt(fields)} has no name or list of tokens under "pattern".')
        return cls(
            pattern, str(fields.get("label") or DEFAULT_LABEL), "" if id_ is None else str(id_)
        )


def read_names(source: Source, encodings: Encodings) -> list[Entry]:
    """The entries of a text file or a workbook. docs/dictionary.md has the layouts."""
    if is_workbook(source.path):
        tables = (
            [Row(location, [_as_text(cell) for cell in cells]) for location, cells in sheet.rows]
            for sheet in read_sheets(source.path)
        )
        return [entry for rows in tables for entry in _entries(rows)]
    lines = [
        line._replace(text=text)
        for line in source.lines(encodings)
        if (text := line.text.strip(" "))
    ]
    patterns = [_json_entry(line) for line in lines if line.text.startswith('{"')]
    return [
        *_entries(_split([each for each in lines if not each.text.startswith('{"')])),
        *patterns,
    ]


def _as_text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _json_entry(line: Line) -> Entry:
    try:
        if not isinstance(fields := parse_object(line.text), dict):
            raise fields
        return Entry.of(fields)
    except ValueError as error:
        raise InputError(f"{line.location}: {error}") from None


def _split(lines: Sequence[Line]) -> list[Row]:
    """The cells of each line. Rarer separators count only if nearly every line has them."""
    lines = [line for line in lines if line.text.strip() and not re.fullmatch("sep=.", line.text)]
    texts = [line.text for line in lines]
    counts = Counter({mark: sum(mark in text for text in texts) for mark in "\t,，;；|"})
    usual = [mark for mark, count in counts.most_common() if count > 0.8 * len(texts)]
    # Beside tabs, a comma is part of a name. A file that was typed may mix the two commas.
    marks = "\t" if "\t" in usual else "".join([*usual, "\t,，"])
    if not any(mark in text for text in texts for mark in marks):
        cells = _split_at_spaces([text.strip().strip('"') for text in texts])
    else:
        cells = [_cells(text, marks) for text in texts]
    return [Row(line.location, own) for line, own in zip(lines, cells, strict=True) if any(own)]


def _cells(text: str, marks: str) -> list[str]:
    mark = next((mark for mark in marks if mark in text), "\t")
    return [cell.strip() for cell in split_cells(text, mark, is_spaced=mark != "\t")]


def _split_at_spaces(texts: list[str]) -> list[list[str]]:
    """Reads jieba's `name frequency tag`, or `name LABEL`. Any other space is part of a name."""
    pairs = [text.rsplit(maxsplit=1) for text in texts]
    if all(len(pair) == 2 for pair in pairs) and any(LABEL_VALUE.fullmatch(b) for _, b in pairs):
        return pairs
    matches: Any = [_JIEBA_LINE.fullmatch(text) for text in texts]
    # Not iPhone 15, nor 小米 14 among other names.
    chinese = [match for match in matches if match and not match["name"].isascii()]
    if any(m["tag"] for m in chinese) or (chinese and all(m and m["count"] for m in matches)):
        return [[m["name"], _JIEBA_LABELS.get(m["tag"], "")] if m else [] for m in matches]
    return [[text] for text in texts]


def _entries(rows: list[Row]) -> Iterator[Entry]:
    columns, rows = find_columns(rows)
    for location, cells in rows:
        name, label, id_, aliases = (
            cells[n] if n is not None and n < len(cells) else "" for n in columns[:4]
        )
        if NUMBER.fullmatch(label):  # A frequency, and then perhaps jieba's tag.
            is_tag = re.fullmatch(_JIEBA_TAG, id_)
            label, id_ = _JIEBA_LABELS.get(id_, "") if is_tag else id_, ""
        # "Apple, Inc.,ORG" must not pass for the label "Inc.".
        if not name or label.endswith(".") or any(cells[columns.width :]):
            raise InputError(
                f"{location}: {excerpt(','.join(cells))} is not a name, a label and an id. Put "
                "each name on a line of its own, and in quotes if it has a comma."
            )
        others = [alias.strip() for alias in _ALIAS_SEPARATOR.split(aliases) if alias.strip()]
        for each in (name, *others):
            yield Entry(
                each, label or DEFAULT_LABEL, id_ or (name if columns.aliases is not None else "")
            )

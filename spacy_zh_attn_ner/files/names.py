"""Reads a user's list of names, for a dictionary or a gazetteer."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from spacy_zh_attn_ner.files.cells import split_cells
from spacy_zh_attn_ner.files.json_rows import parse_object
from spacy_zh_attn_ner.files.name_columns import LABEL_VALUE, NUMBER, Row, find_columns, is_index
from spacy_zh_attn_ner.files.source import Encodings, Line, Source
from spacy_zh_attn_ner.files.workbooks import is_workbook, read_sheets
from spacy_zh_attn_ner.util.errors import InputError, excerpt

#: The label of a name that was listed without one.
DEFAULT_LABEL = "NAME"

_JIEBA_LABELS = {"nr": "PER", "nrfg": "PER", "nrt": "PER", "ns": "LOC", "nt": "ORG"}
_JIEBA_TAG = r"nrfg|n[grstz]t?|eng|[a-z]|v[dgn]|a[dgn]"
_JIEBA_LINE = re.compile(
    rf"(?P<name>.+?)(?: +(?P<count>\d+))?(?: +(?P<tag>{_JIEBA_TAG}|(?<=\d )[A-Z_]{{3,}}))?"
)
_JSON_LINE = re.compile(r'\s*\{\s*"')
# Excel's hint at the delimiter, or a fence around a list that was copied from a page.
_NO_ROW = re.compile(r"sep=.|```\w*")
_OPEN_QUOTE = re.compile(r'(^|[,\t;|])"[^"]*$')
_MAX_LINES_PER_ROW = 100
_ALIAS_SEPARATOR = re.compile(r"[|｜、;；,，/\n]")
# What people put in a cell that has no alias.
_PLACEHOLDER = re.compile(r"\W*|无|暂无|#?n/?a|none|null", re.IGNORECASE)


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
        sheets = (
            [Row(location, [_as_text(cell) for cell in cells]) for location, cells in sheet.rows]
            for sheet in read_sheets(source.path)
        )
        tables = list(filter(None, sheets))
        return [entry for rows in tables for entry in _entries(rows, is_whole=len(tables) == 1)]
    lines = [line for line in source.lines(encodings) if line.text.strip()]
    rows = _split([line for line in lines if not _JSON_LINE.match(line.text)])
    patterns = [_json_entry(line) for line in lines if _JSON_LINE.match(line.text)]
    return [*_entries(rows, is_whole=True), *patterns]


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
    lines = list(_whole_rows(line for line in lines if not _NO_ROW.fullmatch(line.text)))
    texts = [line.text.strip(" ") for line in lines]
    counts = Counter({mark: sum(mark in text for text in texts) for mark in "\t,，;；|"})
    usual = [mark for mark, count in counts.most_common() if count > 0.8 * len(texts)]
    marks = "\t,，" if "\t" in usual else "".join([*usual, "\t,，"])
    cells = [_cells(text, marks) for text in texts]
    # Among bare names, a comma is part of one, as in 你好，李焕英.
    wide = [own for own in cells if len(own) > 1]
    has_labels = counts["\t"] or any(LABEL_VALUE.fullmatch(own[1]) for own in wide)
    if 2 * len(wide) < len(cells) and not has_labels:
        cells = _split_at_spaces([text.strip().strip('",，') for text in texts])
    return [Row(line.location, own) for line, own in zip(lines, cells, strict=True) if any(own)]


def _whole_rows(lines: Iterator[Line]) -> Iterator[Line]:
    """Joins the lines of a cell in quotes."""
    for location, text in lines:
        if text.count('"') % 2 and _OPEN_QUOTE.search(text):
            for line in islice(lines, _MAX_LINES_PER_ROW):
                if (text := f"{text}\n{line.text}").count('"') % 2 == 0:
                    break
            else:
                raise InputError(f"{location}: a quote is not closed.")
        yield Line(location, text)


def _cells(text: str, marks: str) -> list[str]:
    mark = next((mark for mark in marks if mark in text), "\t")
    return [cell.strip() for cell in split_cells(text, mark, is_spaced=mark != "\t")]


def _split_at_spaces(texts: list[str]) -> list[list[str]]:
    """Reads jieba's `name frequency tag`, or `name LABEL`. Any other space is part of a name."""
    matches: Any = [_JIEBA_LINE.fullmatch(text) for text in texts]
    # Not iPhone 15, nor 小米 14 or 维生素 c among other names.
    marked = [m for m in matches if m and (m["count"] or m["tag"]) and not m["name"].isascii()]
    has_tags = any((m["count"] and m["tag"]) or len(m["tag"] or "") > 1 for m in marked)
    if has_tags or (marked and all(m and m["count"] for m in matches)):
        return [[m["name"], _label_of(m["tag"] or "")] if m else [] for m in matches]
    pairs = [text.rsplit(maxsplit=1) for text in texts]
    labels = [pair[-1] for pair in pairs if len(pair) == 2 and not pair[-1].istitle()]
    if len(labels) == len(pairs) and any(map(LABEL_VALUE.fullmatch, labels)):
        return pairs
    return [[text] for text in texts]


def _label_of(tag: str) -> str:
    """The label that stands after a frequency."""
    is_label = not (re.fullmatch(_JIEBA_TAG, tag) or NUMBER.fullmatch(tag))
    return tag if is_label else _JIEBA_LABELS.get(tag, "")


def _entries(rows: list[Row], is_whole: bool) -> Iterator[Entry]:
    """is_whole: whether the rows are the whole list, and not one of several sheets"""
    columns, rows = find_columns(rows)
    if not is_whole and is_index(rows, columns.id):
        columns = columns._replace(id=None)
    for row in rows:
        name, label, id_ = map(row.cell, columns[:3])
        if NUMBER.fullmatch(label):
            label, id_ = ("", id_) if columns.has_header else (_label_of(id_), "")
        # "Apple, Inc.,ORG" must not pass for the label "Inc.".
        if not name or label.endswith(".") or any(row.cells[columns.width :]):
            raise InputError(
                f"{row.location}: {excerpt(','.join(row.cells))} is not a name, a label and an id. "
                "Put each name on a line of its own, and in quotes if it has a comma."
            )
        cells = filterfalse(_PLACEHOLDER.fullmatch, map(row.cell, columns.aliases))
        aliases = [alias.strip() for cell in cells for alias in _ALIAS_SEPARATOR.split(cell)]
        for each in dict.fromkeys(filter(None, [*name.splitlines(), *aliases])):
            yield Entry(each, label or DEFAULT_LABEL, id_ or (name if columns.aliases else ""))

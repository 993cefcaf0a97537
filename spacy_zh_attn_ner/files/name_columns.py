"""Tells which column of a list of names holds what, from its header or else from its cells."""

import re
from typing import NamedTuple

from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.files.tables import MAX_COLUMNS, MAX_TITLE_LINES
from spacy_zh_attn_ner.util.errors import InputError

NUMBER = re.compile(r"\d+(\.\d+)?")
#: The usual labels. Some also head a column of names.
LABEL_VALUE = re.compile(
    r"PER|PERSON|LOC|LOCATION|GPE|ORG|PRODUCT|BRAND|COMPANY|WORK"
    r"|人名|人物|地名|地点|机构|组织|公司|企业|品牌|产品"
)
_HEADINGS = {
    "name": r"(品牌|公司|企业|机构|产品|实体|人物|人|地)(名称?|名字)?|名[称字]|全称|姓名|中文名"
    r"|关键[词字]|词[语条]?|((brand|company|entity|product)[ _]?)?names?|brands?|company|entity"
    r"|pattern|word|term|text|keywords?",
    "label": r"(实体)?(类[型别]|标签|分类)|(entity[ _]?)?(label|type|tag|category|class)",
    "id": r"(entity[ _]?|ent_)?id|编[号码]|代码|标准名称?|canonical([ _]name)?",
    "aliases": r"别[名称]|简称|英文名|同义词|alias(es)?|synonyms?",
    "other": r"|序号|备注|词频|index|no\.?|#|notes?|freq(uency)?",
}
# Below a title, a lone cell heads the list only if it cannot be a name itself.
_PLAIN_HEADING = re.compile(r".*名称|品牌|关键词|name", re.IGNORECASE)
# Fewer rows cannot show that a column repeats itself as labels do.
_MIN_ROWS = 4


class Row(NamedTuple):
    location: Location
    cells: list[str]


class Columns(NamedTuple):
    """The index of each column that a list has."""

    name: int | None = None
    label: int | None = None
    id: int | None = None
    aliases: int | None = None
    #: No row may have a cell from here on.
    width: int = MAX_COLUMNS


def find_columns(rows: list[Row]) -> tuple[Columns, list[Row]]:
    """The columns, and the rows below any title and header."""
    for at, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        if at and _width(rows[at - 1]) > 1:  # A title has one cell.
            break
        # Lists that were joined end to end repeat their header.
        below = (each for each in rows[at + 1 :] if each.cells != row.cells)
        may_head = not at or _width(row) > 1 or _PLAIN_HEADING.fullmatch("".join(row.cells))
        if may_head and (columns := _read_header(row.cells, entries := list(below))):
            return columns, entries
    return _guess_columns(rows), rows


def _read_header(cells: list[str], rows: list[Row]) -> Columns | None:
    roles = [
        next((role for role, words in _HEADINGS.items() if re.fullmatch(words, cell.lower())), None)
        for cell in cells
    ]
    for n, cell in enumerate(cells):
        # 品牌 is a label in 华为,品牌, and wherever labels stand below it.
        if LABEL_VALUE.fullmatch(cell) and (
            not roles[n] or not roles[0] or any(LABEL_VALUE.fullmatch(_cell(r, n)) for r in rows)
        ):
            return None
    found = {role: roles.index(role) for role in roles if role and role != "other"}
    if not (found and rows):
        return None
    if "name" not in found:
        free = (n for n, role in enumerate(roles) if not role and not _is_numeric(rows, n))
        found["name"] = next(free, found.get("id", found.get("aliases", 0)))
    return Columns(**found)


def _guess_columns(rows: list[Row]) -> Columns:
    """Without a header, the order is name, label and id, after any column that numbers the rows."""
    if not any(_width(row) > 1 for row in rows):
        return Columns(next((n for n, cell in enumerate(rows[0].cells) if cell), 0) if rows else 0)
    first = int(_is_index(rows, 0))
    names, labels = ([_cell(row, n) for row in rows] for n in (first, first + 1))
    has_label = [[bool(LABEL_VALUE.fullmatch(cell)) for cell in own] for own in (names, labels)]
    if any(has_label[0]) and not any(has_label[1]) and all(labels):
        return Columns(first + 1, first, first + 2, width=first + 3)
    repeats = len(rows) >= _MIN_ROWS and 2 * len(set(names)) <= len(set(labels))
    if not any(has_label[1]) and (repeats or _is_numeric(rows, first)):
        raise InputError(
            f"{rows[0].location}: the first column does not seem to hold the names. "
            "Add a header that names the columns, such as: label,name"
        )
    return Columns(first, first + 1, first + 2, width=first + 3)


def _cell(row: Row, n: int) -> str:
    return row.cells[n] if n < len(row.cells) else ""


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_numeric(rows: list[Row], n: int) -> bool:
    return all(NUMBER.fullmatch(_cell(row, n)) for row in rows)


def _is_index(rows: list[Row], n: int) -> bool:
    numbers = [_cell(row, n) for row in rows]
    return any(numbers == list(map(str, range(start, start + len(rows)))) for start in (0, 1))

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
    r"|人名|人物|地名|地点|机构|组织|公司|企业|品牌|产品",
    re.IGNORECASE,
)
_HEADINGS = {
    "name": r".*名称|名字|全称|中文名|关键[词字]|(brand|company|entity|product)[ _]?name|pattern",
    "name or label": r"(品牌|公司|企业|机构|产品|实体|人物)名?|[人地姓]名|词[语条]?"
    r"|names?|brands?|company|entity|word|term|text|keywords?",
    "label": r"(实体)?(类[型别]|标签|分类)|(entity[ _]?)?(label|type|tag|category|class)",
    "id": r"(entity[ _]?|ent_)?id|编[号码]|代码|标准名称?|canonical([ _]name)?",
    "aliases": r"(别[名称]|简称|英文名称?|同义词|alias(es)?|synonyms?) ?\d*",
    "other": r"|序号|排名|备注|词频|.*行业|来源|地区|国家|index|no\.?|#|notes?|freq(uency)?",
}
# Below a title, a lone cell heads the list only if it cannot be a name itself.
_PLAIN_HEADING = re.compile(r".*名称|品牌|关键词|name", re.IGNORECASE)
# Fewer rows cannot show that a column repeats itself as labels do.
_MIN_ROWS = 4


class Row(NamedTuple):
    location: Location
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class Columns(NamedTuple):
    """The index of each column that a list has."""

    name: int
    label: int | None = None
    id: int | None = None
    aliases: tuple[int, ...] = ()
    #: No row may have a cell from here on. Only a header leaves room for others.
    width: int = MAX_COLUMNS

    @property
    def has_header(self) -> bool:
        return self.width == MAX_COLUMNS


def find_columns(rows: list[Row]) -> tuple[Columns, list[Row]]:
    """The columns, and the rows below any title and header."""
    for at, row in enumerate(rows[: MAX_TITLE_LINES + 1]):
        roles = list(map(_role_of, row.cells))
        n_headings = sum(bool(role and cell) for role, cell in zip(roles, row.cells, strict=True))
        is_below_title = all(each.n_filled == 1 for each in rows[:at]) and (
            row.n_filled > 1 or _PLAIN_HEADING.fullmatch("".join(row.cells))
        )
        repeats = any(
            a and a == b for each in rows[:at] for a, b in zip(each.cells, row.cells, strict=False)
        )
        if (n_headings > 1 and not repeats) or (n_headings and (not at or is_below_title)):
            # Lists that were joined end to end repeat their header.
            below = [each for each in rows[at + 1 :] if each.cells != row.cells]
            if (below or n_headings > 1) and (columns := _read_header(row, roles, below)):
                return columns, below
    return _guess_columns(rows), rows


def is_index(rows: list[Row], column: int | None) -> bool:
    """Whether the column only numbers the rows."""
    numbers = [row.cell(column) for row in rows]
    return any(numbers == list(map(str, range(start, start + len(rows)))) for start in (0, 1))


def _role_of(heading: str) -> str | None:
    matching = [role for role, words in _HEADINGS.items() if re.fullmatch(words, heading.lower())]
    return matching[-1] if matching else None


def _read_header(header: Row, roles: list[str | None], rows: list[Row]) -> Columns | None:
    """None if the row is an entry after all, as 华为,品牌 is."""
    for n, (role, cell) in enumerate(zip(roles, header.cells, strict=True)):
        if role == "name or label":
            below = [row.cell(n) for row in rows]
            follows_name = not roles[0] and not _is_numeric(rows, 0) and "label" not in roles
            if follows_name or cell in below or _are_labels(below):
                return None
        elif LABEL_VALUE.fullmatch(cell):
            return None

    def having(*wanted: str | None) -> list[int]:
        return [n for each in wanted for n, role in enumerate(roles) if role == each]

    if not having("name", "name or label", "label", "id", "aliases"):
        return None
    unknown = [n for n in having(None) if not _is_numeric(rows, n)]
    name = [*having("name", "name or label"), *unknown, *having("id", "aliases"), 0][0]
    label, id_ = (next(iter(having(role)), None) for role in ("label", "id"))
    return Columns(name, label, id_, tuple(having("aliases")))


def _guess_columns(rows: list[Row]) -> Columns:
    """Without a header, the order is name, label and id, after any column that numbers the rows."""
    if all(row.n_filled == 1 for row in rows):
        first = next((n for row in rows for n, cell in enumerate(row.cells) if cell), 0)
        return Columns(first, width=first + 1)
    first = int(is_index(rows, 0))
    names, labels = ([row.cell(n) for row in rows] for n in (first, first + 1))
    if _are_labels(names) and not _are_labels(labels) and len({*labels}) >= len({*names}):
        return Columns(first + 1, first, first + 2, width=first + 3)
    repeats = len(rows) >= _MIN_ROWS and 2 * len({*names}) <= len({*labels})
    if not _are_labels(labels) and (repeats or _is_numeric(rows, first)):
        raise InputError(
            f"{rows[0].location}: the first column does not seem to hold the names. "
            "Add a header that names the columns, such as: label,name"
        )
    return Columns(first, first + 1, first + 2, width=first + 3)


def _are_labels(cells: list[str]) -> bool:
    return 2 * sum(bool(LABEL_VALUE.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def _is_numeric(rows: list[Row], column: int) -> bool:
    return all(NUMBER.fullmatch(row.cell(column)) for row in rows)

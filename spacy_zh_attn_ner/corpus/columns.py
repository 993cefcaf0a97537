"""Reads files with a token a row: finds the columns, and groups the rows into sentences."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from statistics import mode
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.source import Line, Location, Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

HAN = re.compile(r"[\u4e00-\u9fff]")
# The hyphen or underscore is what tells L-ORG from LOC, and M-PER from a part-of-speech "m".
_TAG = re.compile(r"O|([BIMELSU])[-_](\S+)", re.IGNORECASE)
_ROWS_SAMPLED = 2_000
_TOLERATED_BAD_ROWS = 3


class Tag(NamedTuple):
    """A parsed tag: B-PER has the prefix B and the label PER."""

    prefix: str
    label: str | None


OUTSIDE = Tag("O", None)
UNREADABLE = Tag("?", None)


class Row(NamedTuple):
    """A token with its tag."""

    location: Location
    token: str
    tag: Tag


class _Layout(NamedTuple):
    """How many columns a file has, and which of them hold the token and the tag."""

    width: int
    token_column: int
    tag_column: int

    def parse(self, line: str) -> tuple[str, Tag]:
        cells = line.split()
        if len(cells) == self.width - 1 and (blank := self._blank_token(line)):
            cells.insert(self.token_column, blank)
        elif len(cells) != self.width and "\t" in line:  # a cell is empty or holds a space
            cells = line.strip().split("\t")
        token = cells[min(self.token_column, len(cells) - 1)]
        token = '"' if token == '""""' else token  # as spreadsheets and pandas write it
        return token, _parse_tag(cells[self.tag_column]) if len(cells) == self.width else UNREADABLE

    def _blank_token(self, line: str) -> str | None:
        """The token of a row that has only whitespace in the token's column."""
        gap = re.match(rf"(?:\s*\S+\s){{{self.token_column}}}(\s+)", line)
        return (gap[1].strip(" \t")[:1] or " ") if gap else None


def read_sentences(source: Source, report: Report) -> list[list[Row]]:
    lines = list(source.lines(report.encodings))
    data = (line for line in lines if not _is_separator(line) and not _is_comment(line))
    sample = list(islice(data, _ROWS_SAMPLED))
    if not sample:
        return []
    rows = list(_parse_rows(lines, _find_layout(sample, report), report))
    unreadable = [row for row in rows if row and row.tag is UNREADABLE]
    # With O on most rows, tags of another kind (PER, PER-B) would pass for a few bad rows.
    if len(unreadable) > max(_TOLERATED_BAD_ROWS, sum(bool(row and row.tag.label) for row in rows)):
        raise _not_a_row(lines[unreadable[0].location.line - 1])
    return [list(filter(None, sentence)) for is_row, sentence in groupby(rows, bool) if is_row]


def _parse_rows(lines: list[Line], layout: _Layout, report: Report) -> Iterator[Row | None]:
    """Yields each row, and None between sentences."""
    started = False
    for line in lines:
        if _is_separator(line):
            yield None
            continue
        row = Row(line.location, *layout.parse(line.text))
        if row.tag is UNREADABLE:
            if _is_comment(line):
                continue
            if not started and len(row.token) > 1:
                report.dropped.add("heading above the rows", line.location, excerpt(line.text))
                continue
            report.dropped.add("row without a readable tag", line.location, excerpt(line.text))
        started = True
        yield row


def _is_separator(line: Line) -> bool:
    return not line.text.strip() or "-DOCSTART-" in line.text.upper()


def _is_comment(line: Line) -> bool:
    """Whether the line starts with "#". It may still be a row whose token is "#"."""
    return line.text.lstrip().startswith("#")


@lru_cache(maxsize=1024)
def _parse_tag(cell: str) -> Tag:
    match = _TAG.fullmatch(cell.strip())
    if match is None or not match[0].isprintable():
        return UNREADABLE
    return Tag(match[1].upper(), match[2]) if match[1] else OUTSIDE


def _is_tag(cell: str) -> bool:
    return _parse_tag(cell) is not UNREADABLE


def _find_layout(sample: list[Line], report: Report) -> _Layout:
    table = [line.text.split() for line in sample]
    tagged = [cells for cells in table if len(cells) > 1 and any(map(_is_tag, cells))]
    width = mode(map(len, tagged)) if tagged else 0
    columns = list(zip(*(cells for cells in tagged if len(cells) == width), strict=True))
    tag_columns = [n for n in range(width) if sum(map(_is_tag, columns[n])) > len(columns[n]) / 2]
    if not tag_columns:
        raise _not_a_row(sample[0])
    tags = tag_columns[-1]  # chunk and segmentation tags come before entity tags
    tokens = max(
        (n for n in range(width) if n != tags), key=lambda n: _token_column_rank(columns[n])
    )
    if width > 2:
        report.notes.append(f"Tokens from column {tokens + 1}, tags from column {tags + 1}")
    return _Layout(width, tokens, tags)


def _token_column_rank(column: tuple[str, ...]) -> tuple[bool, bool]:
    """Ranks a column as the token column: best if it has Chinese, next if it is no index."""
    cells = "".join(column)
    return bool(HAN.search(cells)), not cells.isdecimal()


def _not_a_row(line: Line) -> CorpusError:
    return CorpusError(
        f"{line.location}: {excerpt(line.text)} is not a token and a tag such as O, B-PER or "
        "I-PER, separated by tabs or spaces. Is this the right --format?"
    )

"""Files with a token a row: finding the columns, and grouping rows into sentences."""

import re
from collections import Counter
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

# The hyphen or underscore is what tells L-ORG from LOC, and M-PER from a part-of-speech "m".
_TAG = re.compile(r"O|([BIMELSU])[-_]([^\s\ud800-\udfff]+)", re.IGNORECASE)
_ROWS_SAMPLED = 2_000
_FEW = 3


class Tag(NamedTuple):
    prefix: str
    label: str | None


OUTSIDE = Tag("O", None)
UNREADABLE = Tag("?", None)


class Row(NamedTuple):
    place: Place
    token: str
    tag: Tag


class _Layout(NamedTuple):
    width: int
    token_column: int
    tag_column: int

    def parse(self, line: str) -> tuple[str, Tag]:
        cells = line.split()
        if len(cells) > self.width and "\t" in line:  # a token that holds a space
            cells = line.strip().split("\t")
        elif len(cells) == self.width - 1 and (blank := self._blank_token(line)):
            cells.insert(self.token_column, blank)
        token = cells[min(self.token_column, len(cells) - 1)]
        return token, _parse_tag(cells[self.tag_column]) if len(cells) == self.width else UNREADABLE

    def _blank_token(self, line: str) -> str | None:
        """The token of a row that has only whitespace in the token's column."""
        gap = re.match(rf"(?:\s*\S+\s){{{self.token_column}}}(\s+)", line)
        return gap and (gap[1].strip(" \t")[:1] or " ")


def read_sentences(source: Source, report: Report) -> list[list[Row]]:
    lines = list(source.lines(report))
    data = (line for line in lines if not _is_separator(line[1]) and not _is_comment(line[1]))
    sample = list(islice(data, _ROWS_SAMPLED))
    if not sample:
        return []
    layout = _find_layout(sample, report)
    sentences = []
    unreadable = []
    for is_separator, block in groupby(lines, key=lambda line: _is_separator(line[1])):
        rows: list[Row] = []
        for place, line in () if is_separator else block:
            row = Row(place, *layout.parse(line))
            if row.tag is UNREADABLE:
                if _is_comment(line):
                    continue
                if not sentences and not rows and len(row.token) > 1:
                    report.dropped.add("heading above the rows", place, excerpt(line))
                    continue
                report.dropped.add("row without a readable tag", place, excerpt(line))
                unreadable.append((place, line))
            rows.append(row)
        if rows:
            sentences.append(rows)
    # With O on most rows, tags of another kind (PER, PER-B) would pass as a few bad rows.
    if len(unreadable) >= max(_FEW, sum(bool(row.tag.label) for rows in sentences for row in rows)):
        raise _no_tags(*unreadable[0])
    return sentences


def _is_separator(line: str) -> bool:
    return not line.strip() or line.lstrip()[:10].upper() == "-DOCSTART-"


def _is_comment(line: str) -> bool:
    """Unless it also reads as a row, whose token is "#"."""
    return line.lstrip().startswith("#")


@lru_cache(maxsize=1024)
def _parse_tag(cell: str) -> Tag:
    match = _TAG.fullmatch(cell.strip())
    if match is None:
        return UNREADABLE
    return Tag(match[1].upper(), match[2]) if match[1] else OUTSIDE


def _find_layout(sample: list[tuple[Place, str]], report: Report) -> _Layout:
    table = [cells for _, line in sample if len(cells := line.split()) > 1]
    tagged = [cells for cells in table if any(_parse_tag(cell) is not UNREADABLE for cell in cells)]
    if not tagged:
        raise _no_tags(*sample[0])
    [(width, _)] = Counter(map(len, tagged)).most_common(1)
    columns = list(zip(*(cells for cells in tagged if len(cells) == width), strict=True))
    tag_columns = [number for number, column in enumerate(columns) if _holds_tags(column)]
    if not tag_columns:
        raise _no_tags(*sample[0])
    others = [number for number in range(width) if number != tag_columns[-1]]
    token_column = next((n for n in others if not _holds_indexes(columns[n])), others[-1])
    if width > 2:
        report.notes.append(
            f"Tokens from column {token_column + 1}, tags from {tag_columns[-1] + 1}"
        )
    return _Layout(width, token_column, tag_columns[-1])


def _holds_tags(column: tuple[str, ...]) -> bool:
    return sum(_parse_tag(cell) is not UNREADABLE for cell in column) > len(column) / 2


def _holds_indexes(column: tuple[str, ...]) -> bool:
    return sum(map(str.isdecimal, column)) > 0.9 * len(column)


def _no_tags(place: Place, line: str) -> CorpusError:
    return CorpusError(
        f"{place}: {excerpt(line)} is not a token and a tag such as O, B-PER or I-PER, separated "
        "by tabs or spaces. Is this the right --format?"
    )

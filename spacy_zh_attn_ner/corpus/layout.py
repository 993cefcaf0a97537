"""Finds what separates the columns of a file with a token a row, and what each column holds."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import mode
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.record import sentiment_class
from spacy_zh_attn_ner.corpus.tags import OUTSIDE, UNREADABLE, Tag, are_tags, is_tag, parse_tag
from spacy_zh_attn_ner.corpus.words import HAN
from spacy_zh_attn_ner.doc.extensions import SENTIMENTS
from spacy_zh_attn_ner.files.tables import split_cells

type Column = Sequence[str]

# None is whitespace. It yields to a mark that a space follows, and a tab serves for quoted cells.
_DELIMITERS = ",", ";", "|", "，", None, "\t"
_POLARITIES = {*SENTIMENTS, "pos", "neg", "neu", "正向", "负向", "正面", "负面", "中性", "中立"}
_NO_POLARITY = frozenset(["", "-", "_", "O", "-100", "-999"])
_LONGEST_ROW = 10_000
_CHUNK_LABEL = re.compile(r"(?:N|V|P|D|Q|C|LC|DN|DV|CL|ADJ|ADV)P|SBAR|PRT")


class Layout(NamedTuple):
    """How a file's rows are split, and which columns hold the token, the tag and the polarity."""

    delimiter: str | None
    width: int
    token_column: int
    tag_column: int
    polarity_column: int | None = None
    no_polarity: frozenset[str] = _NO_POLARITY
    id_columns: tuple[int, ...] = ()

    def parse(self, line: str) -> tuple[str, Tag, str]:
        """The row's token, its tag, and its sentence's id if it gives one."""
        cells = _split(line, self.delimiter) if self.delimiter else self._split_at_spaces(line)
        if self.polarity_column == len(cells) == self.width - 1:
            cells.append("")
        token = cells[min(self.token_column, len(cells) - 1)] or " "
        tag = parse_tag(cells[self.tag_column]) if len(cells) == self.width else UNREADABLE
        if tag.label and self.polarity_column is not None:
            polarity = cells[self.polarity_column].strip()
            if polarity not in self.no_polarity:
                tag = tag._replace(sentiment=sentiment_class(polarity))
        token = '"' if token == '""""' else token  # as spreadsheets and pandas write it
        return token, tag, " ".join(cells[n] for n in self.id_columns if n < len(cells)).strip()

    def __str__(self) -> str:
        tokens, tags, polarity = self.token_column, self.tag_column, self.polarity_column
        sentiments = "" if polarity is None else f", sentiments from column {polarity + 1}"
        ids = "".join(f", sentence ids from column {n + 1}" for n in self.id_columns)
        return f"Tokens from column {tokens + 1}, tags from column {tags + 1}{sentiments}{ids}"

    def _split_at_spaces(self, line: str) -> list[str]:
        cells = line.split()
        if len(cells) == self.width - 1 and (blank := self._blank_token(line)):
            cells.insert(self.token_column, blank)
        elif len(cells) != self.width and "\t" in line:  # a cell is empty or holds a space
            cells = line.strip().split("\t")
        return cells

    def _blank_token(self, line: str) -> str | None:
        """The token of a row that has only whitespace in the token's column."""
        gap = re.match(rf"(?:\s*\S+\s){{{self.token_column}}}(\s+)", line)
        return (gap[1].strip(" \t")[:1] or " ") if gap else None


def find_layout(lines: list[str]) -> Layout | None:
    """The layout that gives the most rows a tag, if any does."""
    tables = {each: _tagged_rows(lines, each) for each in _DELIMITERS}
    delimiter = max(tables, key=lambda each: len(tables[each]))
    if not (table := tables[delimiter]):
        return None
    width = mode(map(len, table))
    columns = _columns(table, width)
    # Only the rows of entities may have a polarity.
    if (last := _columns(table, width + 1)) and _names_polarities(last[-1]):
        columns, width = [*columns, last[-1]], width + 1
    polar = (n for n in reversed(range(width)) if width > 2 and _names_polarities(columns[n]))
    polarity = next(polar, None)
    others = [n for n in range(width) if n != polarity]
    if not (tagged := [n for n in others if are_tags(columns[n])]):
        return None
    tags = max(reversed(tagged), key=lambda n: _tag_column_rank(columns[n]))
    tokens = max((n for n in others if n != tags), key=lambda n: _token_column_rank(columns[n]))
    no_polarity = _NO_POLARITY
    if polarity is None and tokens < tags < width - 1:
        pairs = zip(columns[tags], columns[tags + 1], strict=True)
        outside = {cell for tag, cell in pairs if parse_tag(tag) == OUTSIDE}
        # Polarities that are numbers show themselves by one negative number on every other row.
        if len(outside) == 1 and re.fullmatch(r"-\d+", min(outside)):
            polarity, no_polarity = tags + 1, no_polarity | outside
    ids: tuple[int, ...] = ()
    for n in others:
        # An id that only a sentence's first row has stands before the token. A link's does not.
        may_be_id = n not in (tokens, tags, polarity) and (n < tokens or all(columns[n]))
        if may_be_id and _are_sentence_ids([columns[each] for each in (*ids, n)]):
            ids += (n,)
    return Layout(delimiter, width, tokens, tags, polarity, no_polarity, ids)


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None or len(line) > _LONGEST_ROW:
        return line.split()
    if line.startswith(delimiter * 2):  # The token is the delimiter, and nothing quoted it.
        return [delimiter, *line[2:].split(delimiter)]
    cells = split_cells(line, delimiter) if line.count('"') > 1 else line.split(delimiter)
    return [cell.strip(" ") for cell in cells]


def _tagged_rows(lines: list[str], delimiter: str | None) -> list[list[str]]:
    rows = (line for line in lines if len(line) <= _LONGEST_ROW and (delimiter or "") in line)
    table = (_split(line, delimiter) for line in rows)
    return [cells for cells in table if len(cells) > 1 and any(map(is_tag, cells))]


def _columns(table: list[list[str]], width: int) -> list[Column]:
    return list(zip(*(cells for cells in table if len(cells) == width), strict=True))


def _names_polarities(column: Column) -> bool:
    """Whether the column has polarities, and little else but a mark for their absence."""
    cells = {cell.lower() for cell in column}
    return bool(cells & _POLARITIES) and len(cells - _POLARITIES) <= 3


def _token_column_rank(column: Column) -> tuple[bool, bool]:
    """Ranks a column as the token column: best if it has Chinese, next if it is no index."""
    cells = "".join(column)
    return bool(HAN.search(cells)), not cells.isdecimal()


def _tag_column_rank(column: Column) -> tuple[bool, bool]:
    """Ranks a column as the entities': best if it has no chunks, next if it has O among labels.

    Tags of word segmentation and parts of speech leave no token outside.
    """
    tags = set(map(parse_tag, column))
    labels = {tag.label for tag in tags if tag.label}
    are_chunks = sum(bool(_CHUNK_LABEL.fullmatch(label)) for label in labels) > len(labels) / 2
    return not are_chunks, OUTSIDE in tags and bool(labels)


def _are_sentence_ids(columns: list[Column]) -> bool:
    """Whether the columns together number runs of rows, each longer than a word and met once."""
    runs = [ids for ids, _ in groupby(filter(any, zip(*columns, strict=True)))]
    are_numbered = all(re.search(r"\d", ids[-1]) for ids in runs)
    return are_numbered and 1 < len(runs) == len(set(runs)) <= len(columns[0]) / 2

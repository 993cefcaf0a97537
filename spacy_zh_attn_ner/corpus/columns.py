"""Reads a file with a token a row, as sentences."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice

from spacy_zh_attn_ner.corpus.hints import WrongFormatError
from spacy_zh_attn_ner.corpus.layout import Layout, find_layout
from spacy_zh_attn_ner.corpus.limits import MAX_TEXT_LENGTH, text_too_long
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.tags import UNREADABLE, Sentence, Tag
from spacy_zh_attn_ner.files.source import Line, Source
from spacy_zh_attn_ner.util.errors import excerpt

_LINES_SAMPLED = 5_000
_TOLERATED_BAD_ROWS = 3
# What a title or a heading has none of, and a mistyped tag has.
_TAG_LIKE = re.compile(r"[A-Za-z][-_]|[A-Z]{2}")

#: A line's number, its token and its tag.
type _Row = tuple[int, str, Tag]


def read_sentences(source: Source, report: Report) -> tuple[Spool[Sentence], Counter[str]]:
    """The file's sentences, and how often each token occurs in them."""
    sentences, counts = Spool[Sentence](), Counter[str]()
    lines = source.lines(report.encodings)
    first = next((line for line in lines if not _is_blank(line)), None)
    head = [first, *islice(lines, _LINES_SAMPLED)] if first else []
    if not (sample := [line for line in head if not _is_blank(line) and not _is_comment(line)]):
        return sentences, counts
    if (layout := find_layout([line.text for line in sample])) is None:
        raise _not_a_row(sample[0])
    if layout.width > 2:
        report.notes.append(str(layout))
    for is_row, group in groupby(_parse_rows(chain(head, lines), layout, report), bool):
        if is_row:
            numbers, tokens, tags = zip(*islice(group, MAX_TEXT_LENGTH + 1), strict=True)
            location = head[0].location._replace(line=numbers[0])
            if len(tokens) > MAX_TEXT_LENGTH:
                raise text_too_long(location)
            sentences.append(Sentence(location, tokens, tags, numbers))
            counts.update(tokens)
    return sentences, counts


def _parse_rows(lines: Iterator[Line], layout: Layout, report: Report) -> Iterator[_Row | None]:
    """Yields each row, and None between sentences."""
    started, first_bad, bad_rows, labelled_rows = False, None, 0, 0
    last_id = ""
    for line in lines:
        # A spreadsheet saves an empty row as its delimiters.
        if _is_blank(line) or not line.text.strip(layout.delimiter):
            yield None
            continue
        token, tag, sentence_id = layout.parse(line.text)
        if tag is UNREADABLE:
            if _is_comment(line):
                continue
            if not started and (len(token) > 1 or _is_heading(line)):
                report.dropped.add("heading above the rows", line.location, excerpt(line.text))
                continue
            report.dropped.add("row without a readable tag", line.location, excerpt(line.text))
            first_bad, bad_rows = first_bad or line, bad_rows + 1
        elif sentence_id and sentence_id != last_id:
            last_id = sentence_id
            yield None
        started, labelled_rows = True, labelled_rows + bool(tag.label)
        yield line.location.line, token, tag
    # With O on most rows, tags of another kind (PER, or 1) would pass for a few bad rows.
    if first_bad and bad_rows > (max(_TOLERATED_BAD_ROWS, labelled_rows) if labelled_rows else 0):
        raise _not_a_row(first_bad)


def _is_blank(line: Line) -> bool:
    return not line.text.strip() or "-DOCSTART-" in line.text.upper()


def _is_comment(line: Line) -> bool:
    """Whether the line starts as a comment or a Markdown fence does. It may still be a row."""
    return line.text.lstrip().startswith(("#", "```"))


def _is_heading(line: Line) -> bool:
    return len(line.text.strip()) > 1 and not _TAG_LIKE.search(line.text)


def _not_a_row(line: Line) -> WrongFormatError:
    return WrongFormatError(
        f"{line.location}: {excerpt(line.text)} is not a token and a tag such as O, B-PER or "
        "I-PER. Is this the right --format?"
    )

"""Reads Weibo NER: CoNLL rows whose token is a character followed by its position in the word."""

import re
from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.columns import Row, read_sentences
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.schemes import to_records
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

# The corpus has a pair of U+FFFD where an emoji once was.
_TOKEN = re.compile(r"(\ufffd+|.)[0-9]{1,3}")


def read(source: Source, report: Report) -> Iterator[Record]:
    sentences = read_sentences(source, report)
    if sentences and not has_positions([row.token for rows in sentences for row in rows]):
        raise CorpusError(
            f"{source.path}: tokens do not end in their position in the word, as in '北0' and "
            "'京1'. Use --format conll."
        )
    return to_records(
        [[_strip_position(row, report) for row in rows] for rows in sentences], report
    )


def has_positions(tokens: list[str]) -> bool:
    positioned = [token for token in tokens if _TOKEN.fullmatch(token)]
    # Every word has a position 0, which sets these apart from a file of numbers and model names.
    return len(positioned) > len(tokens) / 2 and any(token[1:] == "0" for token in positioned)


def _strip_position(row: Row, report: Report) -> Row:
    if match := _TOKEN.fullmatch(row.token):
        return row._replace(token=match[1])
    report.repaired.add("token without a position, kept whole", row.location, excerpt(row.token))
    return row

"""Reads a text a line, with its spans marked in place: `[青禾茶社](ORG|+)的[服务](|-)`."""

import re
from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.source import Line, Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

SENTIMENTS = {"+": "positive", "-": "negative", "0": "neutral"}

# A Markdown link, such as [官网](example.com), stays text.
_SPAN = re.compile(r"\[([^\[\]]+)\]\((?!\)|[\w-]+\.[a-z])([\w.-]*)(?:\|([\w+-]+))?\)")
# What is left of a span whose brackets are broken.
_BROKEN = re.compile(
    r"""
    \]\( (?: [A-Z]+ (?![!-{~]) | [A-Z]+\) | \| )    # a label without its text, or never closed
    | \| [-+0] \)                                   # a sentiment without its span
    | \] [（(] (?=[A-Z|｜]) [A-Z]* [|｜]? [-+0]? ）    # full-width brackets
    | \] （ [A-Z]+ (?:\|.)? \)
    """,
    re.VERBOSE,
)


def read(source: Source, report: Report) -> Iterator[Record]:
    has_text = has_spans = False
    for line in source.lines(report.encodings):
        if not line.text.strip():
            continue
        record = parse_line(line)
        if _BROKEN.search(record.text):
            report.drop_text("broken [text](LABEL) markup", line.location, excerpt(line.text))
        else:
            has_text, has_spans = True, has_spans or bool(record.mentions)
            yield record
    if has_text and not has_spans:
        raise CorpusError(
            f"{source.path} has no span such as [杭州](LOC). Is this the right --format?"
        )


def parse_line(line: Line) -> Record:
    """A span without a label is no entity, and teaches only its sentiment."""
    mentions: list[Annotation] = []
    removed = 0
    for match in _SPAN.finditer(line.text):
        quote, label, mark = match.groups()
        start, sentiment = match.start() - removed, SENTIMENTS.get(mark, mark)
        mentions.append(
            Annotation(line.location, start, start + len(quote), label, quote, sentiment)
        )
        removed += len(match[0]) - len(quote)
    return Record(line.location, _SPAN.sub(r"\1", line.text), mentions)

"""Reads a text a line, with its spans marked in place: `[青禾茶社](ORG|+)的[服务](|-)`."""

import re
from collections.abc import Iterable, Iterator

from spacy_zh_attn_ner.corpus.hints import WrongFormatError
from spacy_zh_attn_ner.corpus.markup import find_marks, is_broken
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.word_edges import is_common_noun
from spacy_zh_attn_ner.files.source import Line, Source
from spacy_zh_attn_ner.util.errors import excerpt

# An aside in brackets follows the same one or two texts, and a label marks many.
_TEXTS_OF_A_LABEL = 3
_NOUN_ASIDES = frozenset(["狗头", "笑脸", "表情", "图片", "链接", "全文", "广告"])
_RASA_SECTION = re.compile(r"(?:## *|- )(intent|synonym|regex|lookup):")
_RASA_EXAMPLE = re.compile(r"\s*[-*] +(?!text: \|)(.*)")


def read(source: Source, report: Report) -> Iterator[Record]:
    lines = Spool[Line](line for line in source.lines(report.encodings) if line.text.strip())
    if any((section := _RASA_SECTION.match(text)) and section[1] == "intent" for _, text in lines):
        lines = Spool[Line](_rasa_examples(lines))
        report.notes.append("Texts from the examples of Rasa's intents")
    rare = _rare_labels(lines)
    # A label names a kind of thing, and an aside is mostly a gesture or a remark.
    asides = {label for label in rare if label in _NOUN_ASIDES or not is_common_noun(label)}
    has_text = has_spans = False
    for line in lines:
        record = _parse_line(line, rare, asides, report)
        if is_broken(record.text):
            report.drop_text("broken [text](LABEL) markup", line.location, excerpt(line.text))
        else:
            has_text, has_spans = True, has_spans or bool(record.mentions)
            yield record
    if has_text and not has_spans:
        raise WrongFormatError(
            f"{source.path} has no span such as [杭州](LOC). Is this the right --format?"
        )


def _rasa_examples(lines: Iterable[Line]) -> Iterator[Line]:
    in_intent = False
    for location, text in lines:
        if section := _RASA_SECTION.match(text):
            in_intent = section[1] == "intent"
        elif in_intent and (example := _RASA_EXAMPLE.match(text)) and example[1].strip():
            yield Line(location, example[1])


def _rare_labels(lines: Iterable[Line]) -> set[str]:
    """The doubtful labels that mark few texts, in a file whose other labels are mostly sure."""
    texts: dict[str, set[str]] = {}
    sure: set[str] = set()
    balance = 0
    for mark in (mark for line in lines for mark in find_marks(line.text)):
        balance += -1 if mark.is_doubtful else 1
        if not mark.is_doubtful:
            sure.add(mark.label)
        elif len(texts.setdefault(mark.label, set())) < _TEXTS_OF_A_LABEL:
            texts[mark.label].add(mark.quote)
    rare = {label for label, quotes in texts.items() if len(quotes) < _TEXTS_OF_A_LABEL}
    return rare - sure if balance >= 0 else set()


def _parse_line(line: Line, rare: set[str], asides: set[str], report: Report) -> Record:
    """A span without a label is no entity, and teaches only its sentiment."""
    mentions: list[Annotation] = []
    pieces: list[str] = []
    position = removed = 0
    for mark in find_marks(line.text):
        written = line.text[mark.start : mark.end]
        if mark.label in asides or (mark.is_apart and mark.label in rare):
            cause = "brackets kept as text (to mark a span, write {{LABEL:text}})"
            report.doubtful.add(cause, line.location, excerpt(written))
            continue
        if mark.label in rare:
            report.doubtful.add("rare word read as a label", line.location, excerpt(written))
        start = mark.start - removed
        end = start + len(mark.quote)
        mentions.append(
            Annotation(line.location, start, end, mark.label, mark.quote, mark.sentiment)
        )
        pieces += line.text[position : mark.start], mark.quote
        position, removed = mark.end, mark.end - end
    return Record(line.location, "".join(pieces) + line.text[position:], mentions)

"""Parses the lines of a brat .ann file, after https://brat.nlplab.org/standoff.html."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.record import Annotation
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.source import Line, Location, Source
from spacy_zh_attn_ner.util.errors import excerpt

_OTHER_ID = re.compile(r"\s*(?:[REAMN]\d+\s|#|\*\s)", re.IGNORECASE)
_FRAGMENT = r"\d{1,18}\s+\d{1,18}"
_SPAN = re.compile(rf"\s*(\S+)\s+(\S+)\s+({_FRAGMENT}(?: *; *{_FRAGMENT})*)(?:\s(.*))?", re.DOTALL)
_EVENT = re.compile(r"\s*E\S+\s+[^\s:]+:(\S+)", re.IGNORECASE)
_WIDEST_LINE_BREAK = 2
_EXAMPLE = "a brat annotation such as 'T1<tab>LOC 2 4<tab>杭州'"


class _Span(NamedTuple):
    """A text-bound annotation: a line whose id starts with T."""

    location: Location
    id: str
    label: str
    fragments: list[tuple[int, int]]
    quote: str


def read_annotations(source: Source, text: str, report: Report) -> list[Annotation] | None:
    """Reads an .ann file. If no line is an annotation, drops the text and returns None."""
    lines = list(_whole_lines(source, report))
    if not lines:
        cause = "empty .ann, read as no entities (delete it if the text is not labelled yet)"
        report.doubtful.add(cause, Location(source.path, 1), excerpt(text))
    elif not any(map(_is_annotation, lines)):
        report.drop_text(f"no line is {_EXAMPLE}", lines[0].location, excerpt(lines[0].text))
        return None
    triggers = {match[1] for line in lines if (match := _EVENT.match(line.text))}
    mentions: list[Annotation] = []
    for line in lines:
        span = _parse_span(line)
        if span and span.id not in triggers:
            mentions += _mentions(span, text, report)
        elif span or _OTHER_ID.match(line.text):
            report.ignored["relations, events, attributes and notes"] += 1
        else:
            report.dropped.add(f"line is not {_EXAMPLE}", line.location, excerpt(line.text))
            if re.search(r"\d", line.text):  # it may be a span, of any part of the text
                mentions.append(Annotation(line.location, 0, len(text)))
    return mentions


def _whole_lines(source: Source, report: Report) -> Iterator[Line]:
    """Joins the lines of each entry, since some tools copy a span's line breaks into the .ann."""
    entries: list[tuple[Location, list[str]]] = []
    remaining = 0  # how much of the last span's text has yet to come
    for line in source.lines(report.encodings):
        if remaining > 0 and not _is_annotation(line):
            entries[-1][1].append(line.text)
            remaining -= len(line.text) + 1
        elif line.text.strip():
            entries.append((line.location, [line.text]))
            span = _parse_span(line)
            remaining = sum(b - a for a, b in span.fragments) - len(span.quote) if span else 0
    return (Line(location, "\n".join(texts)) for location, texts in entries)


def _is_annotation(line: Line) -> bool:
    return bool(_parse_span(line) or _OTHER_ID.match(line.text))


def _parse_span(line: Line) -> _Span | None:
    match = _SPAN.fullmatch(line.text)
    if not match or match[1][0] not in "Tt" or not match[2].isprintable():
        return None
    fragments = [(int(a), int(b)) for a, b in map(str.split, match[3].split(";"))]
    return _Span(line.location, match[1], match[2], fragments, match[4] or "")


def _mentions(span: _Span, text: str, report: Report) -> list[Annotation]:
    fragments, quote = sorted(span.fragments), span.quote if span.quote.strip() else None
    start, end = fragments[0][0], max(end for _, end in fragments)
    if len(fragments) == 1:
        return [Annotation(span.location, start, end, span.label, quote)]
    gaps = [(left[1], right[0]) for left, right in pairwise(fragments)]
    if not quote or " ".join(text[a:b] for a, b in span.fragments).split() == quote.split():
        is_whole, quote = not any(text[a:b].strip() for a, b in gaps), text[start:end]
    else:  # The offsets are off. Cleaning finds the whole only if whitespace parts the fragments.
        is_whole = all(b - a <= _WIDEST_LINE_BREAK for a, b in gaps)
    detail = f"{span.label} {excerpt(span.quote)} ({start}, {end})"
    if is_whole:
        report.repaired.add("fragments joined across whitespace", span.location, detail)
        return [Annotation(span.location, start, end, span.label, quote)]
    report.dropped.add("discontinuous span", span.location, detail)
    quotes = span.quote.split()
    known = quotes if len(quotes) == len(fragments) else [None] * len(fragments)
    return [
        Annotation(span.location, a, b, quote=part)
        for (a, b), part in zip(span.fragments, known, strict=True)
    ]

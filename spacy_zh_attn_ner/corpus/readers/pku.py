"""Reads Peking University's tagged People's Daily: `word/tag`, and `[word/tag word/tag]tag`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.words import join_tokens
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import excerpt

# By a tag's first two letters, since later editions refine them: nrf, nsf, ntc.
_LABELS = {"nr": "PER", "ns": "LOC", "nt": "ORG"}
# Date, page and article, then the paragraph.
_LINE_ID = re.compile(r"\s*(\d{8}-\d{2}-\d{3})-\d{3}(?:/[mM])?")
# U+3000 separates tokens, unless it is the word.
_TOKEN = re.compile(r"(?:\u3000(?=/[A-Za-z]))?\S+")
_TAG = r"[A-Za-z][A-Za-z0-9]{0,9}"
_PARTS = re.compile(rf"(\[{{0,4}})(.+?)/({_TAG})((?:\]/?{_TAG}){{0,4}})")
_LONG_SURNAME = re.compile(
    "欧阳|司马|司徒|司空|诸葛|上官|东方|南宫|西门|令狐|皇甫|尉迟|公孙|长孙|慕容|宇文|夏侯|轩辕|端木|"
    "独孤|闻人|呼延|申屠|赫连|澹台|淳于|鲜于|濮阳|钟离|闾丘|万俟|太史|拓跋|百里|东郭|歐陽|司馬|諸葛"
)
# A character that the typesetters lacked is described in brackets.
_GIVEN_NAME = re.compile(r".{1,2}|.?[（〈].*")


class _Word(NamedTuple):
    """A word with its part-of-speech tag, and the compounds that open or close at it."""

    text: str
    tag: str | None
    opens: int = 0  # how many compounds start here
    closes: tuple[str, ...] = ()  # the tags of those that end here, innermost first


# The indexes of a first and a last word, and the label. None means that nothing is known.
type _WordSpan = tuple[int, int, str | None]


def read(source: Source, report: Report) -> Iterator[Record]:
    for location, line in source.lines(report.encodings):
        line_id = _LINE_ID.match(line)
        words = [_parse(token) for token in _TOKEN.findall(line, line_id.end() if line_id else 0)]
        if sum(word.tag is None for word in words) > len(words) / 2:
            report.drop_text("line is not word/tag word/tag ...", location, excerpt(line))
        elif words:
            text, offsets = join_tokens([word.text for word in words], are_words=True)
            mentions = [
                Annotation(location, start, end, label, text[start:end] if label else None)
                for first, last, label in _word_spans(words, location, report)
                for start, end in [(offsets[first][0], offsets[last][1])]
            ]
            yield Record(location, text, mentions, article=line_id[1] if line_id else None)


def _parse(token: str) -> _Word:
    if not (match := _PARTS.fullmatch(token)):
        return _Word(token, None)
    opens, text, tag, closes = match.groups()
    return _Word(text, tag.lower(), len(opens), tuple(re.findall(_TAG, closes.lower())))


def _word_spans(words: list[_Word], location: Location, report: Report) -> Iterator[_WordSpan]:
    found = [*_simple_names(words, location, report), *_compounds(words, location, report)]
    # Where both cover the same words, the compound's tag overrules the word's.
    labels = {(first, last): label for first, last, label in found if label}
    yield from ((first, last, label) for (first, last), label in labels.items())
    yield from ((first, last, label) for first, last, label in found if label is None)


def _simple_names(words: list[_Word], location: Location, report: Report) -> Iterator[_WordSpan]:
    first = 0
    while first < len(words):
        word, last = words[first], first
        if word.tag is None:
            report.dropped.add("word without a tag", location, excerpt(word.text))
            yield first, last, None
        elif label := _LABELS.get(word.tag[:2]):
            if label == "PER":
                last += _words_in_name(_name_parts(words, first), location, report) - 1
            yield first, last, label
        first = last + 1


def _name_parts(words: list[_Word], first: int) -> list[str]:
    """The next few `nr` words, short of any compound's edge: enough to tell where a name ends."""
    parts: list[str] = []
    for word in words[first : first + 4]:
        if not (word.tag or "").startswith("nr") or (parts and word.opens):
            break
        parts.append(word.text)
        if word.closes:
            break
    return parts


def _words_in_name(parts: list[str], location: Location, report: Report) -> int:
    """How many of `parts` make the first person's name.

    Names in a list have no separator, so a name is a surname and the one word after it.
    """
    if list(map(len, parts)) == [1, 1, 2]:
        cause = "read as one name with two surnames, as a married woman's may be"
        report.doubtful.add(cause, location, excerpt(" ".join(parts)))
        return 3
    is_surname = len(parts[0]) == 1 or _LONG_SURNAME.fullmatch(parts[0])
    return 2 if is_surname and parts[1:] and _GIVEN_NAME.fullmatch(parts[1]) else 1


def _compounds(words: list[_Word], location: Location, report: Report) -> Iterator[_WordSpan]:
    open_at: list[int] = []
    for index, word in enumerate(words):
        open_at += [index] * word.opens
        for tag in word.closes:
            if not open_at:
                report.dropped.add("compound that never opens", location, excerpt(word.text))
                yield 0, index, None
            elif label := _LABELS.get(tag[:2]):
                yield open_at.pop(), index, label
            else:
                open_at.pop()
    for first in open_at:
        report.dropped.add("compound that never closes", location, excerpt(words[first].text))
        yield first, len(words) - 1, None

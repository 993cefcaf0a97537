"""Where text may be cut: at sentence ends, and not inside a Latin word or a pair of brackets."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from spacy_zh_attn_ner.util.arrays import Mask, Offsets

SENTENCE_MARKS = "。！？；!?;"
SENTENCE_REACH = 150

# Each of these starts with one set of characters, for which `re` scans several times as fast.
_SENTENCE_END = re.compile(
    rf"[{SENTENCE_MARKS}\n《](?:"
    r"(?<=《)[^《》\n]{0,40}》"  # A title is passed over whole, since it may hold a "!" or a "?".
    r"|(?P<line>(?<=\n))"
    rf"|(?P<mark>(?<!《)[{SENTENCE_MARKS}]*[”’」』)）】]*))"
)
_LETTERS, _DIGITS = "A-Za-zＡ-Ｚａ-ｚ", "0-9０-９"
_LATIN_WORD = re.compile(
    f"[{_LETTERS}{_DIGITS}](?:(?<=[{_LETTERS}])[{_LETTERS}]+|(?<=[{_DIGITS}])[{_DIGITS}]+)"
)
_OPENING, _CLOSING = "(（[［【《〈「『“", ")）]］】》〉」』”"
_BRACKET = re.compile(f"[{re.escape(_OPENING + _CLOSING)}\n]")


def sentences(text: str) -> Iterator[Offsets]:
    """The offsets of each sentence. A line break ends one, and belongs to none."""
    start = 0
    for match in _SENTENCE_END.finditer(text + "\n"):
        if kind := match.lastgroup:
            end = match.start() if kind == "line" else match.end()
            if end > start:
                yield start, end
            start = match.end()


def sentence_around(text: str, start: int, end: int) -> Offsets:
    """The sentence that holds a span, cut to `SENTENCE_REACH` characters on each side."""
    shift = max(0, start - SENTENCE_REACH)
    # Scraped articles often have two spaces where their paragraphs ended.
    near = text[shift : end + SENTENCE_REACH].replace("  ", "\n\n")
    around = [
        (a + shift, b + shift) for a, b in sentences(near) if a + shift < end and start < b + shift
    ]
    return (min(start, around[0][0]), max(end, around[-1][1])) if around else (start, end)


def bracket_pairs(text: str) -> Iterator[Offsets]:
    """The offsets of each opening bracket or quote, and of the one that closes it on its line."""
    unclosed: dict[str, list[int]] = defaultdict(list)
    for match in _BRACKET.finditer(text):
        if (mark := match[0]) == "\n":
            unclosed.clear()
        elif mark in _OPENING:
            unclosed[mark].append(match.start())
        elif openings := unclosed[_OPENING[_CLOSING.index(mark)]]:
            yield openings.pop(), match.start()


def latin_words(text: str) -> list[Offsets]:
    """The offsets of each run of two or more Latin letters, or of two or more digits."""
    return [word.span() for word in _LATIN_WORD.finditer(text)]


def inside_latin_word(text: str) -> Mask:
    """The offsets that lie between two Latin letters, or between two digits.

    Returns: (len(text) + 1,)
    """
    inside = np.zeros(len(text) + 1, dtype=bool)
    for start, end in latin_words(text):
        inside[start + 1 : end] = True
    return inside

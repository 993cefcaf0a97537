"""Tells from a text's words where a name may start and end."""

from functools import cache
from itertools import accumulate

import rjieba

from spacy_zh_attn_ner.files.encoding import replace_surrogates

_CONTEXT = 8
_LONGEST_NAME = 30
# jieba splits these off a place that it does not know.
_PLACE_SUFFIXES = frozenset("省市县区镇乡村")


def ends_name(text: str, start: int, index: int) -> bool | None:
    """Whether `text[index]` ends the name that begins at `start`, or None if words cannot tell."""
    start = max(start, index - _LONGEST_NAME)
    piece, index = replace_surrogates(text[start : index + _CONTEXT]), index - start
    first, word, is_noun = _word_at(piece, index)
    # A word that jieba only guessed may have swallowed the end of the name.
    if not is_noun and len(_jieba().cut(word, False)) > 1:
        first, word, is_noun = _word_at(piece[: index + 1], index)
        if not is_noun:
            return None
    if first < index:
        return True if first + len(word) == index + 1 else None
    if len(word) == 1 and is_noun:
        return True if word in _PLACE_SUFFIXES else None
    return False


def word_starts(text: str, start: int, end: int) -> set[int]:
    """The offsets at which words start, in and around a span."""
    first = max(start - _CONTEXT, 0)
    piece = text[first : min(end, start + _LONGEST_NAME) + _CONTEXT]
    words = _jieba().cut(replace_surrogates(piece))
    return set(accumulate(map(len, words), initial=first))


def is_common_noun(phrase: str) -> bool:
    """Whether the phrase ends in a common noun of jieba's dictionary, as 疾病 and 检查项目 do."""
    word, tag = _jieba().tag(phrase)[-1]
    return tag in ("n", "vn") and len(word) > 1 and word in _jieba().cut(phrase, False)


def _word_at(text: str, index: int) -> tuple[int, str, bool]:
    """The word that holds `text[index]`: its start, itself, and whether it is a noun."""
    first = 0
    for word, tag in _jieba().tag(text):
        if first + len(word) > index:
            return first, word, tag.startswith("n") or word in _PLACE_SUFFIXES
        first += len(word)
    raise IndexError(index)


@cache
def _jieba() -> rjieba.Jieba:
    return rjieba.Jieba()

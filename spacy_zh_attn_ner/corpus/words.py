"""Joins tokens back into running text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

HAN = re.compile(r"[\u4e00-\u9fff]")
_LATIN_WORD = re.compile(r"(?=.*[A-Za-z0-9À-ÖØ-öø-ɏ])[!-~À-ɏ]+")
# About half of Chinese words have more than one character.
_LONG_WORD_SHARE = 0.2


def holds_words(tokens: Counter[str]) -> bool:
    """Whether the tokens are words, or are Chinese characters among whole Latin words."""
    words = [token for token in tokens if token.isalnum()]
    return any(
        sum(tokens[word] for word in group if len(word) > 1)
        > _LONG_WORD_SHARE * sum(tokens[word] for word in group)
        for group in (words, [word for word in words if word.isascii()])
    )


def join_tokens(tokens: Sequence[str], *, are_words: bool) -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's offsets in it. Two Latin words get a space between them."""
    pieces, offsets, end = [], [], 0
    for token, spaced in zip(tokens, _spaces_before(tokens, are_words), strict=True):
        pieces.append(" " * spaced + token)
        end += spaced + len(token)
        offsets.append((end - len(token), end))
    return "".join(pieces), offsets


def _spaces_before(tokens: Sequence[str], are_words: bool) -> Iterator[bool]:
    after_latin = False
    for token in tokens:
        is_latin = are_words and bool(_LATIN_WORD.fullmatch(token))
        yield after_latin and is_latin
        after_latin = is_latin

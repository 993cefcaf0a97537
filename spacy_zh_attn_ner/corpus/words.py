"""Joins tokens back into running text."""

import re
from collections.abc import Iterator

_LATIN_WORD = re.compile(r"(?=.*[A-Za-z0-9À-ÖØ-öø-ɏ])[!-~À-ɏ]+")


def join_tokens(tokens: list[str], *, are_words: bool) -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's offsets in it. Two Latin words get a space between them."""
    pieces, offsets, end = [], [], 0
    for token, spaced in zip(tokens, _spaces_before(tokens, are_words), strict=True):
        pieces.append(" " * spaced + token)
        end += spaced + len(token)
        offsets.append((end - len(token), end))
    return "".join(pieces), offsets


def _spaces_before(tokens: list[str], are_words: bool) -> Iterator[bool]:
    after_latin = False
    for token in tokens:
        is_latin = are_words and bool(_LATIN_WORD.fullmatch(token))
        yield after_latin and is_latin
        after_latin = is_latin

"""Text to the tokens of spaCy's Chinese character tokenizer, in linear time, and back."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import compress, count
from typing import Any

from spacy.attrs import ORTH, SPACY
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

_BLANKS = re.compile(r"(\s+)")


class Iob(IntEnum):
    """spaCy's values of ENT_IOB."""

    MISSING, INSIDE, OUTSIDE, BEGIN = range(4)


def split_characters(text: str) -> tuple[list[str], list[bool]]:
    """The tokens, and whether a space follows each.

    A character takes one following space with it. Any other run of whitespace is a token.
    """
    first, *rest = _BLANKS.split(text)
    words, spaced = list(first), []
    for blank, run in zip(rest[::2], rest[1::2], strict=True):
        if words and blank[0] == " ":
            spaced.append(len(words) - 1)
            blank = blank[1:]
        words += (blank, *run) if blank else run
    spaces = [False] * len(words)
    for index in spaced:
        spaces[index] = True
    return words, spaces


class _Hashes(dict[str, int]):
    """The hash of each character met so far. It is the same in every vocab."""

    def __missing__(self, word: str) -> int:
        hash_ = get_string_id(word)
        if len(word) == 1:  # Or there would be no end to them.
            self[word], _CHARS[hash_] = hash_, word
        return hash_


_HASHES = _Hashes()
_CHARS: dict[int, str] = {}


def texts_of(docs: Iterable[Doc]) -> list[str]:
    """Each `doc.text`, whose own getter is several times slower: it makes every Token."""
    texts = []
    for doc in docs:
        orths, spaces = doc.to_array([ORTH, SPACY]).T.tolist()
        words: list[Any] = list(map(_CHARS.get, orths))
        if not all(words):
            strings = doc.vocab.strings
            words = [word or strings[orth] for word, orth in zip(words, orths, strict=True)]
        for index in compress(count(), spaces) if any(spaces) else ():
            words[index] += " "
        texts.append("".join(words))
    return texts


class CharTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        words, spaces = split_characters(text)
        try:
            # A Doc is made three times as fast from hashes, but only if its vocab has them all.
            hashes: list[Any] = list(map(_HASHES.__getitem__, words))
            return Doc(self.vocab, hashes, spaces)
        except KeyError:
            return Doc(self.vocab, words, spaces)


def make_char_tokenizer() -> Callable[[Language], CharTokenizer]:
    return lambda nlp: CharTokenizer(nlp.vocab)

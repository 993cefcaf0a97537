"""Text to the tokens of spaCy's Chinese character tokenizer, in linear time, and back."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import filterfalse

from spacy.attrs import ORTH, SPACY
from spacy.language import Language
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


def texts_of(docs: Iterable[Doc]) -> list[str]:
    """Each `doc.text`, whose own getter is several times slower: it makes every Token."""
    spellings: dict[int, str] = {}
    texts = []
    for doc in docs:
        orths, spaces = doc.to_array([ORTH, SPACY]).T
        ids = orths.tolist()
        for orth in filterfalse(spellings.__contains__, ids):
            spellings[orth] = doc.vocab.strings[orth]
        words = list(map(spellings.__getitem__, ids))
        for index in spaces.nonzero()[0].tolist():
            words[index] += " "
        texts.append("".join(words))
    return texts


class CharTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        return Doc(self.vocab, *split_characters(text))


def make_char_tokenizer() -> Callable[[Language], CharTokenizer]:
    return lambda nlp: CharTokenizer(nlp.vocab)

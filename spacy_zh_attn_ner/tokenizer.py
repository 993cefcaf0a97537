"""The tokens of spaCy's Chinese character tokenizer, in linear time."""

import re
from collections.abc import Callable
from enum import IntEnum

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

_WHITESPACE = re.compile(r"\s")
# A character takes one following space with it; any other whitespace run is a token.
_TOKEN = re.compile(r"(\S)( ?)|(\s+)")


class Iob(IntEnum):
    """spaCy's values of ENT_IOB."""

    MISSING, INSIDE, OUTSIDE, BEGIN = range(4)


def split_characters(text: str) -> tuple[list[str], list[bool]]:
    """The tokens, and whether a space follows each."""
    if not _WHITESPACE.search(text):
        return list(text), [False] * len(text)
    tokens = _TOKEN.findall(text)
    return [char or blank for char, _, blank in tokens], [bool(space) for _, space, _ in tokens]


class CharTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        return Doc(self.vocab, *split_characters(text))


def make_char_tokenizer() -> Callable[[Language], CharTokenizer]:
    return lambda nlp: CharTokenizer(nlp.vocab)

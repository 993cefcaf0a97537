"""The tokens of spaCy's Chinese character tokenizer, in linear time."""

import re
from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

_WHITESPACE = re.compile(r"\s")
# A character takes one following space with it; any other whitespace run is a token.
_TOKEN = re.compile(r"(\S)( ?)|(\s+)")


class CharTokenizer(DummyTokenizer):
    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        if not _WHITESPACE.search(text):
            return Doc(self.vocab, words=list(text), spaces=[False] * len(text))
        tokens = _TOKEN.findall(text)
        words = [char or whitespace for char, _, whitespace in tokens]
        return Doc(self.vocab, words=words, spaces=[bool(space) for _, space, _ in tokens])


def make_char_tokenizer() -> Callable[[Language], CharTokenizer]:
    return lambda nlp: CharTokenizer(nlp.vocab)

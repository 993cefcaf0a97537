"""Finds the text of a JSON row, which may be a string or a list of tokens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from spacy_zh_attn_ner.corpus.keys import fields
from spacy_zh_attn_ner.corpus.offsets import SEARCH_RADIUS
from spacy_zh_attn_ner.corpus.words import holds_words, join_tokens
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.util.errors import RowError


class Passage(NamedTuple):
    """A row's text. If it came as tokens, the offsets of its spans count those tokens."""

    text: str
    token_offsets: list[tuple[int, int]] | None = None

    def start_of(self, index: int) -> int:
        return self._edge(index, 0)

    def end_of(self, index: int) -> int:
        """The offset just after the character or token `index`."""
        return self._edge(index, 1)

    def has_near(self, name: str, start: int | None) -> bool:
        start = start or 0
        stop = max(start + SEARCH_RADIUS + len(name), 0)
        return self.text.find(name, max(start - SEARCH_RADIUS, 0), stop) >= 0

    def _edge(self, index: int, side: int) -> int:
        if self.token_offsets is None or index < 0:
            return index + side
        if index < len(self.token_offsets):
            return self.token_offsets[index][side]
        return len(self.text) + index - len(self.token_offsets) + side


def find_passage(row: JsonObject) -> Passage:
    for _, value in fields(row, "text"):
        if isinstance(value, str) and value.strip():
            return Passage(value)
    for tokens in token_lists(row):
        return Passage(*join_tokens(tokens, are_words=holds_words(Counter(tokens))))
    raise RowError('row has no "text"')


def find_tokens(row: JsonObject, text: str, count: int) -> Sequence[str] | None:
    """The text as `count` tokens: its characters, the row's list, or its parts between spaces."""
    choices = text, *token_lists(row), text.split() if count > 1 else ()
    return next((tokens for tokens in choices if len(tokens) == count), None)


def token_lists(row: JsonObject) -> Iterator[list[str]]:
    for _, value in (*fields(row, "text"), *fields(row, "tokens")):
        if is_list_of(value, str) and "".join(value).strip():
            yield value


def is_list_of(value: Any, *kinds: type) -> bool:
    """Whether the value is a list that has items, each of one of these types."""
    return isinstance(value, list) and bool(value) and all(type(each) in kinds for each in value)

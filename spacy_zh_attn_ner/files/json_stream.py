"""Reads JSON values that run over several lines, without holding the whole file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from spacy_zh_attn_ner.files.source import Line, Location
from spacy_zh_attn_ner.util.errors import InputError

# Past this many characters, a value that is still open is taken for damage.
MAX_VALUE_LENGTH = 2**24
_READ_AHEAD = 2**16
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonStream:
    """A position in lines of JSON. It passes over the blanks and commas between values."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self.location, self._text = next(lines)
        self._at = 0

    def has_more(self) -> bool:
        while True:
            self._move_to(next(_BETWEEN_VALUES.finditer(self._text, self._at)).end())
            if self._at < len(self._text):
                return True
            if not self._read_more():
                return False

    def take(self, mark: str) -> bool:
        """Moves past the mark, if it comes next."""
        if is_next := self.has_more() and self._text.startswith(mark, self._at):
            self._at += len(mark)
        return is_next

    def read_value(self, location: Location) -> Any:
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                if len(self._text) - self._at > MAX_VALUE_LENGTH or not self._read_more():
                    raise InputError(f"{location}: {self._describe(error)}.") from None
            else:
                self._move_to(end)
                return value

    def _describe(self, error: Exception) -> str:
        if isinstance(error, RecursionError):
            return "the JSON is nested too deep"
        if len(self._text) - self._at > MAX_VALUE_LENGTH:
            return f"the file is damaged, or this row has over {MAX_VALUE_LENGTH:,} characters"
        return f"the file is damaged ({getattr(error, 'msg', error)})"

    def _move_to(self, index: int) -> None:
        line = self.location.line + self._text.count("\n", self._at, index)
        self.location, self._at = Location(self.location.path, line), index

    def _read_more(self) -> bool:
        """At least doubles the text in hand, so that parsing it again costs linear time in all."""
        pieces = [self._text[self._at :]]
        wanted = max(len(pieces[0]), _READ_AHEAD)
        while wanted > 0 and (line := next(self._lines, None)):
            pieces.append(line.text)
            wanted -= len(line.text) + 1
        self._text, self._at = "\n".join(pieces), 0
        return len(pieces) > 1

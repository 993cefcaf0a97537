"""Splits blocks of text into lines."""

import re
from collections.abc import Iterable, Iterator

# Not `splitlines`, which also breaks at characters that a text may hold. Files that were joined
# end to end have a BOM after a line break.
_LINE_BREAK = re.compile(r"(?:\r{0,2}\n|\r)(?:\ufeff(?![ \t]))?")
# The end of a block, if a line break there may go on in the next one.
_OPEN_BREAK = re.compile(r"(?:(?:\r{0,2}\n|\r{1,2})\ufeff?)?\Z")
_LONGEST_BREAK = 4


def split_lines(blocks: Iterable[str], max_length: int) -> Iterator[str]:
    """Yields each line without its line break. Raises OverflowError at one that is too long."""
    pieces: list[str] = []
    length = 0
    for block in _with_whole_breaks(blocks):
        first, *others = _LINE_BREAK.split(block)
        pieces.append(first)
        if (length := length + len(first)) > max_length:
            raise OverflowError
        if others:
            line, pieces, length = "".join(pieces), [others[-1]], len(others[-1])
            yield line
            yield from others[:-1]
    yield "".join(pieces)


def _with_whole_breaks(blocks: Iterable[str]) -> Iterator[str]:
    held = ""
    for block in blocks:
        text = held + block
        cut = next(_OPEN_BREAK.finditer(text, max(0, len(text) - _LONGEST_BREAK))).start()
        held = text[cut:]
        yield text[:cut]
    yield held

"""Reads a file, a pipe or a member of an archive as numbered lines of text."""

import codecs
import re
import sys
from collections.abc import Iterator
from functools import partial
from glob import glob
from io import BytesIO
from itertools import chain
from pathlib import Path
from stat import S_ISDIR
from typing import BinaryIO, NamedTuple

from spacy_zh_attn_ner.files.archives import Members
from spacy_zh_attn_ner.files.encoding import detect_encoding, read_block
from spacy_zh_attn_ner.util.errors import InputError

# Not `splitlines`, which also breaks at characters that a text may hold. Files that were joined
# end to end have a BOM after a line break.
_LINE_BREAK = re.compile(r"(?:\r{0,2}\n|\r)(?:\ufeff(?![ \t]))?")
PIPE = Path("-")


class Location(NamedTuple):
    """A line of a file, as messages name it."""

    path: Path
    line: int
    row: int | None = None  # in a JSON array, which may be all one line

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + (f", row {self.row}" if self.row else "")


class Line(NamedTuple):
    """A line's text, without its line break, and its location."""

    location: Location
    text: str


class Encodings(dict[str, list[Path]]):
    """The files that were read in each encoding."""

    def summary(self) -> Iterator[str]:
        for encoding, (first, *others) in self.items():
            yield f"Read {first}{f' and {len(others):,} more' if others else ''} as {encoding}"


class Source(NamedTuple):
    """A file to read, or a folder of them. Reading notes the encoding in `encodings`."""

    path: Path
    encoding: str | None = None
    members: Members | None = None  # of the archive that `path` leads into
    errors: str = "strict"  # what to do with bytes that cannot be decoded, as in `bytes.decode`

    def files(self) -> list[Path]:
        """A folder's files that are not hidden, or a file and those that differ in suffix."""
        if self.members is not None:
            return sorted(path for path in self.members if path.is_relative_to(self.path))
        if S_ISDIR(self.path.stat().st_mode):
            # Unlike `Path.rglob`, this follows links to folders.
            names = glob("**", root_dir=self.path, recursive=True)  # noqa: PTH207
            return sorted(path for name in names if (path := self.path / name).is_file())
        return sorted(path for path in self.path.parent.iterdir() if path.stem == self.path.stem)

    def open(self) -> BinaryIO:
        if self.members is not None and self.path in self.members:
            return BytesIO(self.members[self.path])
        return sys.stdin.buffer if self.path == PIPE else self.path.open("rb")

    def text(self, encodings: Encodings) -> str:
        return "".join(self._blocks(encodings)).removeprefix("\ufeff")

    def lines(self, encodings: Encodings) -> Iterator[Line]:
        """Each line without its line break, in bounded memory."""
        texts = self._split(encodings)
        return (Line(Location(self.path, n), text) for n, text in enumerate(texts, 1))

    def _split(self, encodings: Encodings) -> Iterator[str]:
        blocks = self._blocks(encodings)
        unsplit = next(blocks).removeprefix("\ufeff")
        for block in blocks:
            # The last line break may go on in the next block.
            cut = len(unsplit[: unsplit.rfind("\n") + 1].rstrip("\r\n"))
            if cut:
                *whole, last = _LINE_BREAK.split(unsplit[:cut])
                yield from whole
                unsplit = last + unsplit[cut:]
            unsplit += block
        yield from _LINE_BREAK.split(unsplit)

    def _blocks(self, encodings: Encodings) -> Iterator[str]:
        with self.open() as file:
            block, line = read_block(file), 1
            # ASCII tells nothing of what follows it.
            while block and block.isascii() and not self.encoding:
                yield block.decode()
                block, line = read_block(file), line + block.count(b"\n")
            encoding = self.encoding or detect_encoding(block)
            encodings.setdefault(encoding, []).append(self.path)
            blocks = chain([block], iter(partial(read_block, file), b""), [b""])
            yield from self._decode(blocks, encoding, line)

    def _decode(self, blocks: Iterator[bytes], encoding: str, line: int) -> Iterator[str]:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}.") from None
        decoder = codecs.getincrementaldecoder(encoding)(self.errors)
        for block in blocks:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].decode(encoding, "replace").count("\n")
                location = Location(self.path, line)
                raise InputError(
                    f"{location}: the file is damaged, or is not {encoding} text. "
                    "If it has another encoding, name it with --encoding."
                ) from None
            line += text.count("\n")
            yield text

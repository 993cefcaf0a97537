"""Reads a file, a pipe or a member of an archive as numbered lines of text."""

import codecs
import sys
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from stat import S_ISDIR
from typing import BinaryIO, NamedTuple

from spacy_zh_attn_ner.files.archives import Members
from spacy_zh_attn_ner.files.compression import unpacked_blocks
from spacy_zh_attn_ner.files.encoding import detect_encoding
from spacy_zh_attn_ner.files.folders import is_hidden, walk
from spacy_zh_attn_ner.files.lines import split_lines
from spacy_zh_attn_ner.util.errors import InputError

PIPE = Path("-")
#: The most characters that are held as one line or text. A JSON array may be all one line.
MAX_LENGTH = 250_000_000


class Location(NamedTuple):
    """A line of a file, as messages name it."""

    path: Path
    line: int
    row: int | None = None  # in a JSON array, which may be all one line
    sheet: str | None = None  # of a workbook, whose rows count as lines

    def __str__(self) -> str:
        if self.sheet:
            return f"{self.path}, sheet {self.sheet!r}, row {self.line}"
        return f"{self.path}:{self.line}" + (f", row {self.row}" if self.row else "")


class Line(NamedTuple):
    """A line's text, without its line break, and its location."""

    location: Location
    text: str


class Encodings(dict[str, list[Path]]):
    """The files that were read in each encoding."""

    def add(self, other: Encodings) -> None:
        for encoding, paths in other.items():
            self.setdefault(encoding, []).extend(paths)

    def summary(self) -> Iterator[str]:
        return (f"Read {in_brief(paths)} as {encoding}" for encoding, paths in self.items())


def in_brief(paths: list[Path]) -> str:
    """The first path and the number of others, for a message."""
    return f"{paths[0]} and {len(paths) - 1:,} more" if len(paths) > 1 else str(paths[0])


class Source(NamedTuple):
    """A file to read, or a folder of them. Reading notes the encoding in `encodings`."""

    path: Path
    encoding: str | None = None
    members: Members | None = None  # of the archive that `path` leads into
    errors: str = "strict"  # what to do with bytes that cannot be decoded, as in `bytes.decode`
    advice: str = "If you know its encoding, name it with --encoding."  # when decoding fails

    def files(self) -> list[Path]:
        """A folder's files that are not hidden, or a file and those that differ in suffix."""
        if self.members is not None:
            return sorted(path for path in self.members if path.is_relative_to(self.path))
        if S_ISDIR(self.path.stat().st_mode):
            return sorted(
                path for path in walk(self.path) if path.is_file() and not is_hidden(path)
            )
        return sorted(path for path in self.path.parent.iterdir() if path.stem == self.path.stem)

    def open(self) -> BinaryIO:
        if self.members is not None and self.path in self.members:
            return BytesIO(self.members[self.path])
        return sys.stdin.buffer if self.path == PIPE else self.path.open("rb")

    def text(self, encodings: Encodings) -> str:
        blocks, length = [], 0
        for block in self._blocks(encodings):
            if (length := length + len(block)) > MAX_LENGTH:
                raise InputError(f"{self.path} has over {MAX_LENGTH:,} characters. Split it.")
            blocks.append(block)
        return "".join(blocks)

    def lines(self, encodings: Encodings) -> Iterator[Line]:
        """Each line without its line break, in bounded memory."""
        number = 0
        try:
            for number, text in enumerate(split_lines(self._blocks(encodings), MAX_LENGTH), 1):
                yield Line(Location(self.path, number), text)
        except OverflowError:
            raise InputError(
                f"{Location(self.path, number + 1)}: the line has over {MAX_LENGTH:,} characters. "
                "Put each record on a line of its own."
            ) from None

    def _blocks(self, encodings: Encodings) -> Iterator[str]:
        """The file's text, unpacked and decoded, without its BOM."""
        with self.open() as file:
            blocks, line = unpacked_blocks(file, self.path), 1
            block = next(blocks, b"")
            # ASCII tells nothing of what follows it. With NULs, it is probably UTF-16.
            while block and block.isascii() and b"\0" not in block and not self.encoding:
                yield block.decode()
                block, line = next(blocks, b""), line + block.count(b"\n")
            sample = block + next(blocks, b"")
            encoding = detect_encoding(sample, self.path, self.encoding, self.advice)
            encodings.setdefault(encoding, []).append(self.path)
            texts = self._decode(chain([sample], blocks, [b""]), encoding, line)
            yield next(texts).removeprefix("\ufeff")
            yield from texts

    def _decode(self, blocks: Iterator[bytes], encoding: str, line: int) -> Iterator[str]:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}.") from None
        # Most bytes are valid GB18030 or Big5, so one error there puts the other lines in doubt.
        is_certain = self.encoding or encoding == "utf-8"
        decoder = codecs.getincrementaldecoder(encoding)(self.errors if is_certain else "strict")
        for block in blocks:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].decode(encoding, "replace").count("\n")
                raise InputError(
                    f"{Location(self.path, line)}: the file is damaged, or is not {encoding} text. "
                    f"{self.advice}"
                ) from None
            line += text.count("\n")
            yield text

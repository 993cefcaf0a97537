"""Bytes to numbered lines."""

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

from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.files.archives import Members
from spacy_zh_attn_ner.files.encoding import detect_encoding, read_block

# Not `splitlines`, which also breaks at characters that a text may hold. Files that were joined
# end to end have a BOM after a line break.
_LINE_BREAK = re.compile(r"(?:\r{0,2}\n|\r)(?:\ufeff(?![ \t]))?")
PIPE = Path("-")


class Line(NamedTuple):
    place: Place
    text: str


class Source(NamedTuple):
    path: Path
    encoding: str | None = None
    members: Members | None = None  # of the archive that `path` leads into
    errors: str = "strict"  # what to do with bytes that cannot be decoded, as in `bytes.decode`

    def files(self) -> list[Path]:
        """All under a folder but the hidden ones, or a file and those that differ in suffix."""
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

    def text(self, report: Report) -> str:
        return "".join(self._blocks(report)).removeprefix("\ufeff")

    def lines(self, report: Report) -> Iterator[Line]:
        """In bounded memory."""
        return (Line(Place(self.path, n), text) for n, text in enumerate(self._split(report), 1))

    def _split(self, report: Report) -> Iterator[str]:
        blocks = self._blocks(report)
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

    def _blocks(self, report: Report) -> Iterator[str]:
        with self.open() as file:
            block, line = read_block(file), 1
            # ASCII tells nothing of what follows it.
            while block and block.isascii() and not self.encoding:
                yield block.decode()
                block, line = read_block(file), line + block.count(b"\n")
            encoding = self.encoding or detect_encoding(block)
            report.files_by_encoding.setdefault(encoding, []).append(self.path)
            blocks = chain([block], iter(partial(read_block, file), b""), [b""])
            yield from self._decode(blocks, encoding, line)

    def _decode(self, blocks: Iterator[bytes], encoding: str, line: int) -> Iterator[str]:
        try:
            "".encode(encoding)
        except LookupError:
            raise CorpusError(f"There is no encoding {encoding!r}.") from None
        decoder = codecs.getincrementaldecoder(encoding)(self.errors)
        for block in blocks:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].decode(encoding, "replace").count("\n")
                place = Place(self.path, line)
                raise CorpusError(
                    f"{place}: the file is damaged, or is not {encoding} text. "
                    "If it has another encoding, name it with --encoding."
                ) from None
            line += text.count("\n")
            yield text

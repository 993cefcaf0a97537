"""Bytes to numbered lines."""

import re
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from stat import S_ISDIR
from typing import NamedTuple

from spacy_zh_attn_ner.corpus.archives import Members
from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.encoding import detect_encoding

# Not `splitlines`, which also breaks at characters that a text may hold. Files that were joined
# end to end have a BOM after a line break.
_LINE_BREAK = re.compile(r"(?:\r{0,2}\n|\r)(?:\ufeff(?![ \t]))?")


class Line(NamedTuple):
    place: Place
    text: str


class Source(NamedTuple):
    path: Path
    encoding: str | None = None
    members: Members | None = None  # of the archive that `path` leads into

    def files(self) -> list[Path]:
        """All under a folder but the hidden ones, or a file and those that differ in suffix."""
        if self.members is not None:
            return sorted(path for path in self.members if path.is_relative_to(self.path))
        if S_ISDIR(self.path.stat().st_mode):
            # Unlike `Path.rglob`, this follows links to folders.
            names = glob("**", root_dir=self.path, recursive=True)  # noqa: PTH207
            return sorted(path for name in names if (path := self.path / name).is_file())
        return sorted(path for path in self.path.parent.iterdir() if path.stem == self.path.stem)

    def read_bytes(self) -> bytes:
        if self.members is not None and self.path in self.members:
            return self.members[self.path]
        return self.path.read_bytes()

    def text(self, report: Report) -> str:
        raw = self.read_bytes()
        encoding = self.encoding or detect_encoding(raw)
        try:
            text = raw.decode(encoding)
        except LookupError:
            raise CorpusError(f"There is no encoding {encoding!r}.") from None
        except UnicodeDecodeError as error:
            place = Place(self.path, raw[: error.start].decode(encoding, "replace").count("\n") + 1)
            raise CorpusError(
                f"{place}: the file is damaged, or is not {encoding} text ({error.reason}). "
                "If it has another encoding, name it with --encoding."
            ) from None
        report.files_by_encoding.setdefault(encoding, []).append(self.path)
        return text.removeprefix("\ufeff")

    def lines(self, report: Report) -> Iterator[Line]:
        for number, text in enumerate(_LINE_BREAK.split(self.text(report)), start=1):
            yield Line(Place(self.path, number), text)

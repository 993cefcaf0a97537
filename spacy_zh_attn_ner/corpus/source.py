"""Bytes to numbered lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from spacy_zh_attn_ner.corpus.record import Place
from spacy_zh_attn_ner.corpus.report import CorpusError, Report

_ENCODINGS = ["utf_8", "gb18030", "big5", "utf_16"]
# Not `splitlines`, which also breaks at characters that a text may hold. Files that were joined
# end to end have a BOM after a line break.
_LINE_BREAK = re.compile(r"(?:\r{0,2}\n|\r)(?:\ufeff(?![ \t]))?")


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None

    def text(self, report: Report) -> str:
        raw = self.path.read_bytes()
        encoding = self.encoding or self._detect_encoding(raw)
        try:
            text = raw.decode(encoding)
        except LookupError:
            raise CorpusError(f"There is no encoding {encoding!r}.") from None
        except UnicodeDecodeError as error:
            line = raw[: error.start].decode(encoding, "replace").count("\n") + 1
            place = Place(self.path, line)
            raise CorpusError(f"{place}: damaged, or not {encoding} ({error.reason}).") from None
        report.notes.append(f"Read {self.path} as {encoding.replace('_', '-')}")
        return text.removeprefix("\ufeff")

    def lines(self, report: Report) -> Iterator[tuple[Place, str]]:
        for number, line in enumerate(_LINE_BREAK.split(self.text(report)), start=1):
            yield Place(self.path, number), line

    def _detect_encoding(self, raw: bytes) -> str:
        match = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise CorpusError(
                f"{self.path} is damaged, or is not text in UTF-8, GB18030, Big5 or UTF-16. "
                "Name its encoding with --encoding, which also shows the line of any damage."
            )
        return match.encoding

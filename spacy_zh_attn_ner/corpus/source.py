"""Bytes to numbered lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
    encoding: str | None

    def text(self, report: Report) -> str:
        raw = self.path.read_bytes()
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
        report.notes.append(f"Read {self.path} as {encoding}")
        return text.removeprefix("\ufeff")

    def lines(self, report: Report) -> Iterator[Line]:
        for number, text in enumerate(_LINE_BREAK.split(self.text(report)), start=1):
            yield Line(Place(self.path, number), text)

"""Keeps records on disk, so that a corpus of any size converts in bounded memory."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Protocol, Self

from spacy_zh_attn_ner.corpus.record import Record

_PAGE_CHARACTERS = 50_000


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


class Spool[T: _HasText = Record]:
    """A list of records in a temporary file, which can only be appended to and read in order."""

    def __init__(self, records: Iterable[T] = ()) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
        weakref.finalize(self, self._file.close)
        self._page_starts: list[int] = []
        self._open_page: list[T] = []
        self._length = self._open_characters = 0
        self.extend(records)

    def extend(self, records: Iterable[T]) -> Self:
        for record in records:
            self.append(record)
        return self

    def append(self, record: T) -> None:
        self._open_page.append(record)
        self._length += 1
        self._open_characters += len(record.text) + 1
        if self._open_characters >= _PAGE_CHARACTERS:
            self._page_starts.append(self._file.seek(0, 2))
            pickle.dump(self._open_page, self._file)
            self._open_page, self._open_characters = [], 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        for start in self._page_starts:
            self._file.seek(start)
            yield from pickle.load(self._file)
        yield from self._open_page

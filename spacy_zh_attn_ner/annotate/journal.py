"""The rows that are done, kept beside the output so that a killed job goes on where it was.

Each line is a checksum of the input row and the settings, a tab, and the annotated row.
"""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from spacy_zh_attn_ner.annotate.fields import Row

#: Each input row, with its line of output.
type Done = Iterator[tuple[Row, bytes]]


class Journal:
    """An append-only file of annotated rows. Iterating over it yields their lines of JSON."""

    def __init__(self, path: Path, settings: bytes) -> None:
        self.path = path
        self.resumed = 0
        self._settings = hashlib.blake2b(settings, digest_size=8)

    def skip_done(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Returns the rows from the first new or changed one, and truncates the journal there."""
        with self.path.open("a+b") as file:
            file.seek(kept := 0)
            pending = []
            for row in rows:
                line = file.readline()
                if not (line.startswith(self._checksum(row)) and line.endswith(b"\n")):
                    pending.append(row)
                    break
                kept += len(line)
                self.resumed += 1
            file.truncate(kept)
        return chain(pending, rows)

    def extend(self, done: Done) -> None:
        with self.path.open("ab") as file:
            file.writelines(self._checksum(row) + line for row, line in done)

    def drop_if_empty(self) -> None:
        if self.path.exists() and not self.path.stat().st_size:
            self.path.unlink()

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from (line.partition(b"\t")[2] for line in file)

    def _checksum(self, row: Row) -> bytes:
        checksum = self._settings.copy()
        checksum.update(repr(row).encode())
        return f"{checksum.hexdigest()}\t".encode()

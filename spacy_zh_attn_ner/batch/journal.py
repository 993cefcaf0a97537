"""The rows that are done, kept beside the output so that a killed job goes on where it was.

Each line is a checksum of the input row and the settings, a tab, and the annotated row.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from spacy_zh_attn_ner.batch.fields import Row
from spacy_zh_attn_ner.corpus.report import CorpusError

# Long enough for the workers of a run that was killed to go.
LOCK_SECONDS = 3

#: Each input row, with its line of output.
Done = Iterator[tuple[Row, bytes]]


class Journal:
    def __init__(self, path: Path, settings: bytes) -> None:
        self.path = path
        self.resumed = 0
        self._settings = hashlib.blake2b(settings, digest_size=8)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps other runs out. The journal stays afterwards, if it holds anything."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock_path = self.path.with_suffix(".lock")
        try:
            lock = FileLock(lock_path).acquire(LOCK_SECONDS)
        except Timeout:
            raise CorpusError(
                f"Another run is writing this output: it holds {lock_path}."
            ) from None
        try:
            with lock:
                yield
        finally:
            lock_path.unlink(missing_ok=True)
            if self.path.exists() and not self.path.stat().st_size:
                self.path.unlink()

    def skip_done(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows from the first that is new or changed. The journal is cut back to there."""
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

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from (line.partition(b"\t")[2] for line in file)

    def _checksum(self, row: Row) -> bytes:
        checksum = self._settings.copy()
        checksum.update(repr(row).encode())
        return f"{checksum.hexdigest()}\t".encode()


def to_line(row: Row) -> bytes:
    # A lone surrogate becomes the JSON escape that it came as, and a date its ISO form.
    return (
        json.dumps(row, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"
    )

"""Output that appears whole or not at all, and telling whether files have changed."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A path to write to. It becomes `target` if no error is raised."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename within one folder is atomic.
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


def digest(paths: Iterable[Path]) -> bytes:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.digest()

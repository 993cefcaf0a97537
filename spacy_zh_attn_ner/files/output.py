"""Output that appears whole, that has one writer, and that can be told from an older one."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

# Long enough for the workers of a run that was killed to go.
LOCK_SECONDS = 3


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A path to write to. It becomes `target` if no error is raised."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename within one folder is atomic. Readers pass over a hidden one that a kill leaves.
    with TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(LOCK_SECONDS)
    except Timeout:
        raise OSError(f"Another run is writing this output: it holds {path}.") from None
    try:
        with lock:
            yield
    finally:
        path.unlink(missing_ok=True)


def digest(paths: Iterable[Path]) -> bytes:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.digest()

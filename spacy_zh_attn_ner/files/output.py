"""Writes output atomically, so that it appears whole or not at all, and locks it to one writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from spacy_zh_attn_ner.util.errors import OutputError

# Long enough for the workers of a run that was killed to go.
LOCK_SECONDS = 3


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yields a temporary path to write to. It becomes `target` if no error is raised."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename within one folder is atomic. Readers pass over a hidden one that a kill leaves.
    with TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Holds the lock file `path`, or fails if another run does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(LOCK_SECONDS)
    except Timeout:
        raise OutputError(f"Another run is writing this output: it holds {path}.") from None
    try:
        with lock:
            yield
    finally:
        path.unlink(missing_ok=True)

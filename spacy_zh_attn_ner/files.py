"""Output that appears whole or not at all."""

from collections.abc import Iterator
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

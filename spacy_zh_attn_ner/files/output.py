"""Writes output safely: never over an input, whole or not at all, and by one writer at a time."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from spacy_zh_attn_ner.files.folders import identity, walk
from spacy_zh_attn_ner.files.source import PIPE
from spacy_zh_attn_ner.util.errors import OutputError

# Long enough for the workers of a run that was killed to go.
LOCK_SECONDS = 3


def check_output(target: Path, inputs: Iterable[Path]) -> None:
    """Raises unless `target` can be a file that is none of `inputs`, and is in none of them."""
    if target.exists() and not target.is_file():
        raise OutputError(f"{target} is not a file. Name another output.")
    for path in inputs:
        if holds(path, target):
            raise OutputError(f"{target} is in the input ({path}). Name another output.")


def holds(path: Path, target: Path) -> bool:
    """Whether reading `path` would read `target`, under this name or through a link."""
    if path == PIPE:  # The shell may have opened a file as standard input.
        with suppress(OSError):
            status = os.fstat(0)
            return bool(status.st_ino) and os.path.samestat(status, target.stat())
        return False
    if target.resolve().is_relative_to(path.resolve()):  # Neither need exist yet.
        return True
    members = [path, *walk(path)] if path.is_dir() else [path]
    places = [target, *target.resolve().parents]
    return not _identities(members).isdisjoint(_identities(places))


def _identities(paths: list[Path]) -> set[object]:
    return {identity(path) for path in paths if path.exists()}


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yields a temporary path to write to. It becomes `target` if no error is raised."""
    # A rename within one folder is atomic. Readers pass over a hidden one that a kill leaves.
    # On Windows a `TemporaryDirectory` would leave the file readable by its owner alone.
    folder = target.parent / f".draft-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    try:
        yield (draft := folder / target.name)
        if draft.is_file():
            _finish(draft, target)
        try:
            draft.replace(target)
        except PermissionError:  # Windows replaces no file that is open.
            raise OutputError(
                f"Cannot replace {target}: it is read-only, or another program has it open."
            ) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _finish(draft: Path, target: Path) -> None:
    """Puts the draft on the disk, in case the power fails, and keeps a private target private."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    with suppress(OSError):  # There may be no target yet, and some drives have no modes.
        shutil.copymode(target, draft)


@contextmanager
def lock_output(path: Path) -> Iterator[None]:
    """Holds the lock file `path`, or fails if another run does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(LOCK_SECONDS)
    except Timeout:
        raise OutputError(f"Another run is writing this output: it holds {path}.") from None
    with lock:
        try:
            yield
        finally:
            # Once it is released, it may be another run's. On Windows, releasing deletes it.
            with suppress(OSError):
                path.unlink()


def replace_folder(new: Path, target: Path) -> None:
    """Moves a folder onto another, which no one rename can. The old one stays in `new`'s parent."""
    if target.exists():
        target.rename(new.with_name(f"old-{new.name}"))
    new.rename(target)

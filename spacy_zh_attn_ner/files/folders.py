"""Lists the files in a folder, and tells when two paths lead to one file."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path


def walk(folder: Path) -> Iterator[Path]:
    """Yields all but the folders that it enters. It enters each once, and none that is hidden."""
    pending, seen = deque([folder]), set()
    while pending:
        if (key := identity(current := pending.pop())) in seen:
            continue
        seen.add(key)
        for path in sorted(current.iterdir()):
            if is_hidden(path) or not path.is_dir():
                yield path
            elif path.is_symlink() or path.is_junction():
                pending.appendleft(path)  # Last, so that a folder goes by its own name.
            else:
                pending.append(path)


def distinct(paths: Iterable[Path]) -> list[Path]:
    """The paths in order, without those that are links to another of them."""
    found: dict[Hashable, Path] = {}
    # Links come last, so that a file goes by its own name.
    for path in sorted(paths, key=lambda path: (path.is_symlink(), path)):
        found.setdefault(identity(path), path)
    return sorted(found.values())


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


def identity(path: Path) -> Hashable:
    """A key that is the same for every link to a file."""
    status = path.stat()
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()

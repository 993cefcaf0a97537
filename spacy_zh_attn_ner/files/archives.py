"""Reads zip and tar archives in memory, so that nothing is unpacked beside them."""

import tarfile
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from spacy_zh_attn_ner.util.errors import InputError

type Members = dict[Path, bytes]
#: The name, size and content of each file.
type _Files = Iterator[tuple[str, int, IO[bytes]]]

MAX_BYTES = 2**31


def read_members(archive: Path, data: bytes) -> Members:
    """Each file's bytes, by a path that leads through the archive: `a.zip/folder/file`."""
    members, total = {}, 0
    try:
        for name, size, file in (_zip_files if archive.suffix == ".zip" else _tar_files)(data):
            if (total := total + size) > MAX_BYTES:
                break
            members[archive / name] = file.read(size)
        else:
            return members
    except Exception as error:  # Each decompressor, zstd among them, has an error of its own.
        raise InputError(f"{archive} is damaged, or is not an archive: {error}") from error
    raise InputError(f"{archive} holds over {MAX_BYTES:,} bytes. Unpack it first.")


def _zip_files(data: bytes) -> _Files:
    with zipfile.ZipFile(BytesIO(data)) as zipped:
        for member in zipped.infolist():
            if not member.is_dir():
                yield member.filename, member.file_size, zipped.open(member)


def _tar_files(data: bytes) -> _Files:
    with tarfile.open(fileobj=BytesIO(data)) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name, member.size, file


def find_member(archive: Path, members: Members, name: str) -> Path:
    """Finds a file or folder at any depth, since GitHub wraps a repository in a folder."""
    found = {path for member in members for path in (member, *member.parents) if path.match(name)}
    found -= {archive, *archive.parents}
    if len(found) != 1:
        raise InputError(f"{archive} should hold one {name}, but holds {len(found)}.")
    return found.pop()

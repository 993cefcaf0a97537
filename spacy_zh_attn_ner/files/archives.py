"""Reads zip and tar archives in memory, so that nothing is unpacked beside them."""

import tarfile
import zipfile
from io import BytesIO
from pathlib import Path

from spacy_zh_attn_ner.util.errors import InputError

type Members = dict[Path, bytes]


def read_members(archive: Path, data: bytes) -> Members:
    """Each file's bytes, by a path that leads through the archive: `a.zip/folder/file`."""
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(BytesIO(data)) as zipped:
                files = [member for member in zipped.infolist() if not member.is_dir()]
                return {archive / member.filename: zipped.read(member) for member in files}
        with tarfile.open(fileobj=BytesIO(data)) as tar:
            return {
                archive / member.name: file.read()
                for member in tar
                if member.isfile() and (file := tar.extractfile(member))
            }
    except Exception as error:  # Each decompressor, zstd among them, has an error of its own.
        raise InputError(f"{archive} is damaged, or is not an archive: {error}") from error


def find_member(archive: Path, members: Members, name: str) -> Path:
    """Finds a file or folder at any depth, since GitHub wraps a repository in a folder."""
    found = {path for member in members for path in (member, *member.parents) if path.match(name)}
    found -= {archive, *archive.parents}
    if len(found) != 1:
        raise InputError(f"{archive} should hold one {name}, but holds {len(found)}.")
    return found.pop()

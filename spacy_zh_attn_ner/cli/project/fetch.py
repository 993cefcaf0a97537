"""The workflow's `fetch` step, which downloads one corpus and verifies it.

`spacy project assets` would take every corpus, and exits with 0 when one fails.
"""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import typer

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.project.discovery import matching_files
from spacy_zh_attn_ner.cli.project.table import Asset, CorpusEntry, Mix, look_up, look_up_part
from spacy_zh_attn_ner.files.archives import find_member, read_members
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.util.errors import InputError

TIMEOUT_SECONDS = 60


def fetch(corpus: str, format: str = "auto") -> None:
    """Download the corpus's files that are not here yet, and verify all of them."""
    entry, folder = look_up(corpus, format), Path("assets", corpus)
    if isinstance(entry, CorpusEntry):
        _fetch_files(entry, folder)
    else:
        _fetch_parts(entry, folder)


def _fetch_parts(mix: Mix, folder: Path) -> None:
    """Fetches each part of a mix.

    It lists the parts' checksums in `folder`, so that `convert` runs again when they change.
    """
    listing = []
    for part in mix.parts:
        _fetch_files(look_up_part(part), part_folder := Path("assets", part.corpus))
        files = sorted(path for path in part_folder.rglob("*") if path.is_file())
        listing += [f"{_md5(path.read_bytes())}  {path.as_posix()}\n" for path in files]
    with atomic_write(folder / "parts.md5") as draft:
        draft.write_text("".join(listing), encoding="utf-8")


def _fetch_files(entry: CorpusEntry, folder: Path) -> None:
    for asset in entry.assets:
        if not asset.path.exists():
            _download(asset)
        elif not _is_intact(asset, asset.path.read_bytes()):
            fail(
                f"{asset.path} is damaged or changed: its MD5 is not {asset.md5}. "
                "Delete it to download it again, or update its checksum in project.yml."
            )
        typer.echo(f"Verified {asset.path}")
    for name in [entry.archive] if entry.archive else entry.files.values() or [""]:
        if not matching_files(folder, name)[0].exists():
            fail(f"{folder / name} is not there. {entry.obtain or 'Put your labelled data there.'}")


def _download(asset: Asset) -> None:
    typer.echo(f"Downloading {asset.url}")
    advice = f"Try again, or put the file at {asset.path} yourself."
    try:
        with urlopen(asset.url, timeout=TIMEOUT_SECONDS) as response:
            data = response.read()
    except (OSError, HTTPException) as error:
        fail(f"Could not download {asset.url}: {error}. {advice}")
    if not _is_intact(asset, data):
        fail(f"The download of {asset.url} is corrupt: its checksum is not {asset.md5}. {advice}")
    with atomic_write(asset.path) as draft:
        draft.write_bytes(data)


def _is_intact(asset: Asset, data: bytes) -> bool:
    try:
        checked = _listing(asset.path, data, asset.folder) if asset.folder else data
    except InputError:
        return False
    return _md5(checked) == asset.md5


def _listing(archive: Path, data: bytes, folder: str) -> bytes:
    """What `md5sum` prints for the folder's files in sorted order, however they were packed."""
    members = read_members(archive, data)
    root = find_member(archive, members, folder)
    names = sorted(path.relative_to(root).as_posix() for path in members if root in path.parents)
    return "".join(f"{_md5(members[root / name])}  {name}\n" for name in names).encode()


def _md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()

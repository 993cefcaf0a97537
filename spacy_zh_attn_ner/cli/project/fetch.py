"""`spacy project assets` takes every corpus, and exits with 0 when one fails. This does not."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import typer

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.project.table import Asset, look_up
from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.corpus.archives import find_member, read_members

TIMEOUT_SECONDS = 60


def fetch(corpus: str) -> None:
    """Download the corpus's files that are not here yet, and verify all of them."""
    for asset in look_up(corpus).assets:
        if not asset.path.exists():
            _download(asset)
        elif not _is_intact(asset, asset.path.read_bytes()):
            fail(
                f"{asset.path} is damaged or changed: its MD5 is not {asset.md5}. "
                "Delete it to download it again, or update its checksum in project.yml."
            )
        typer.echo(f"Verified {asset.path}")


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
    asset.path.parent.mkdir(parents=True, exist_ok=True)
    partial = asset.path.with_name(asset.path.name + ".part")
    partial.write_bytes(data)
    partial.replace(asset.path)


def _is_intact(asset: Asset, data: bytes) -> bool:
    try:
        checked = _listing(asset.path, data, asset.folder) if asset.folder else data
    except CorpusError:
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

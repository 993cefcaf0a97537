"""The workflow's `fetch` step, which downloads one corpus and verifies it.

`spacy project assets` would take every corpus, and exits with 0 when one fails.
"""

import hashlib
import os
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

import typer

from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.project.discovery import matching_files
from spacy_zh_attn_ner.cli.project.table import Asset, CorpusEntry, Mix, look_up, look_up_part
from spacy_zh_attn_ner.files.archives import find_member, read_members
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.util.errors import InputError

TIMEOUT_SECONDS = 30
# The environment variable that holds what to put before each URL.
MIRROR = "ZH_NER_MIRROR"


def fetch(corpus: str, format: str = "auto") -> None:
    """Download the corpus's files that are not here yet, and verify all of them."""
    entry, folder = look_up(corpus, format), Path("assets", corpus)
    with report_errors():
        if isinstance(entry, CorpusEntry):
            _fetch_files(entry, folder)
        else:
            _fetch_parts(entry, folder)


def _fetch_parts(mix: Mix, folder: Path) -> None:
    """Fetches each part of a mix.

    It lists the parts' checksums in `folder`, for a step of project.yml to depend on.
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
    mirror = os.environ.get(MIRROR, "").rstrip("/")
    url = f"{mirror}/{asset.url}" if mirror else asset.url
    typer.echo(f"Downloading {url}")
    advice = f"Try again, name a mirror in {MIRROR}, or put the file at {asset.path} yourself."
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            data = response.read()
    except (OSError, HTTPException, ValueError) as error:
        fail(f"Could not download {url}: {_cause(error)}. {advice}")
    if not _is_intact(asset, data):
        fail(f"The download of {url} is corrupt: its checksum is not {asset.md5}. {advice}")
    with atomic_write(asset.path) as draft:
        draft.write_bytes(data)


def _cause(error: object) -> str:
    match error:
        case HTTPError():
            return f"the server answered {error.code} {error.reason}"
        case URLError():
            return _cause(error.reason)
        case TimeoutError():
            return f"nothing came for {TIMEOUT_SECONDS} seconds"
        case IncompleteRead() | ConnectionResetError() | ConnectionAbortedError():
            return "the connection broke before the end of the file"
        case OSError(strerror=str(reason)):
            return reason
    return str(error)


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

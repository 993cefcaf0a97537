"""`spacy project assets` takes every corpus, and exits with 0 when one fails. This does not."""

import hashlib
from http.client import HTTPException
from urllib.request import urlopen

import typer

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.project.table import Asset, look_up

TIMEOUT_SECONDS = 60


def fetch(corpus: str) -> None:
    """Download the corpus's files that are not here yet, and verify all of them."""
    for asset in look_up(corpus).assets:
        if not asset.path.exists():
            _download(asset)
        elif _md5(asset.path.read_bytes()) != asset.md5:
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
    if _md5(data) != asset.md5:
        fail(f"The download of {asset.url} is corrupt: its checksum is not {asset.md5}. {advice}")
    asset.path.parent.mkdir(parents=True, exist_ok=True)
    partial = asset.path.with_name(asset.path.name + ".part")
    partial.write_bytes(data)
    partial.replace(asset.path)


def _md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()

"""Unpacks a compressed file as it is read, whatever its name."""

import re
from collections.abc import Iterator
from importlib import import_module
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from spacy_zh_attn_ner.files.encoding import read_blocks
from spacy_zh_attn_ner.util.errors import InputError

SUFFIXES = ".gz", ".bz2", ".xz", ".zst"
# Each group is named for its module in `compression`.
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))"
    rb"|(?P<lzma>\xfd7zXZ\x00)|(?P<zstd>\x28\xb5\x2f\xfd)"
)


def unpacked_blocks(file: IO[bytes], path: Path) -> Iterator[bytes]:
    """Yields the file's content in blocks of bounded size."""
    with BufferedReader(cast(Any, file)) as buffered:
        if not (signature := _SIGNATURE.match(buffered.peek())):
            yield from read_blocks(buffered)
            return
        module = import_module(f"compression.{signature.lastgroup}")
        try:
            with module.open(buffered) as unpacked:
                yield from read_blocks(unpacked)
        except Exception as error:  # Each decompressor has errors of its own.
            raise InputError(f"{path} is damaged, and cannot be unpacked: {error}") from None


def content_suffix(path: Path) -> str:
    """The suffix that tells the format, in lower case: that of `a.JSONL.gz` is `.jsonl`."""
    return (path.with_suffix("") if path.suffix.lower() in SUFFIXES else path).suffix.lower()

"""Detects the encoding of a user's text file."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import chardet

from spacy_zh_attn_ner.util.errors import InputError

LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")

# Any bytes are valid in some single-byte encoding, so a damaged file would pass for Greek or Thai.
_ENCODINGS = "utf-8", "utf-8-sig", "gb18030", "big5", "utf-16", "utf-16-le", "utf-16-be", "utf-32"
# A few words of GBK can pass for Big5: 华为很好 does, with a confidence of 0.37.
_MIN_BIG5_CONFIDENCE = 0.5
_BLOCK_BYTES = 2**16


def read_blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def detect_encoding(sample: bytes, path: Path, named: str | None, advice: str) -> str:
    """The encoding named, or the sample's, or UTF-8, whose decoder will say where it fails."""
    found = chardet.detect(
        sample, compat_names=False, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    mime_type = found["mime_type"] or ""
    if "spreadsheet" in mime_type or mime_type == "application/x-ole-storage":
        raise InputError(f"{path} is a spreadsheet or another Office file. Save it as CSV or text.")
    if not found["encoding"] and mime_type != "application/octet-stream":
        raise InputError(f"{path} is not text, but {mime_type}. Unpack or export its text first.")
    if named:
        return named
    if found["encoding"] == "big5hkscs" and found["confidence"] < _MIN_BIG5_CONFIDENCE:
        raise InputError(f"{path} has too little Chinese to tell gb18030 from big5. {advice}")
    return (found["encoding"] or "utf-8").removesuffix("-sig")


def replace_surrogates(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which no encoding can write."""
    return LONE_SURROGATE.sub("\ufffd", text)

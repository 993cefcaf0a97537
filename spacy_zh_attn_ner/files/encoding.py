"""Detects the encoding of a user's text file."""

import re
from typing import BinaryIO

import charset_normalizer

LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")

_ENCODINGS = ["utf_8", "gb2312", "gb18030", "big5", "utf_16"]
_BLOCK_BYTES = 2**20


def read_block(file: BinaryIO) -> bytes:
    """Reads about a mebibyte, up to the end of a line."""
    return file.read(_BLOCK_BYTES) + file.readline()


def detect_encoding(block: bytes) -> str:
    # In UTF-16 the byte that ends a block may be half of a line break.
    whole = block.removesuffix(b"\n") if len(block) % 2 else block
    matches = charset_normalizer.from_bytes(whole, cp_isolation=_ENCODINGS)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    # With no match, decoding as UTF-8 will fail, and say where.
    if "utf_8" in fitting or (best := matches.best()) is None:
        return "utf-8"
    # A few Simplified words can pass for Big5, but hardly any Big5 text is GB2312.
    return "gb18030" if "gb2312" in fitting else best.encoding.replace("_", "-")

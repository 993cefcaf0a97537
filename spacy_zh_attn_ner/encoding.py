"""Which encoding a user's text file has."""

from typing import BinaryIO

import charset_normalizer

_ENCODINGS = ["utf_8", "gb18030", "big5", "utf_16"]
_BLOCK_BYTES = 2**20


def read_block(file: BinaryIO) -> bytes:
    """About a mebibyte, up to the end of a line."""
    return file.read(_BLOCK_BYTES) + file.readline()


def detect_encoding(block: bytes) -> str:
    # In UTF-16 the byte that ends a block may be half of a line break.
    whole = block.removesuffix(b"\n") if len(block) % 2 else block
    match = charset_normalizer.from_bytes(whole, cp_isolation=_ENCODINGS).best()
    # No match: decoding as UTF-8 will fail, and say where.
    return match.encoding.replace("_", "-") if match else "utf-8"

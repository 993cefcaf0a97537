"""Which encoding a user's text file has."""

import charset_normalizer

_ENCODINGS = ["utf_8", "gb18030", "big5", "utf_16"]


def detect_encoding(raw: bytes) -> str:
    match = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS).best()
    # No match: decoding as UTF-8 will fail, and say where.
    return match.encoding.replace("_", "-") if match else "utf-8"

"""Reads and writes spaCy's DocBin format (https://spacy.io/api/docbin).

It is written as a stream, since `DocBin` itself needs about 100 bytes of memory for each token.
"""

import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH
from spacy.strings import StringStore
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Packer, Unpacker

from spacy_zh_attn_ner.doc.nesting import SPANS_KEY

_BIN32_MARKER = b"\xc6"  # msgpack's "bin 32"
_MAX_BYTES = 2**32 - 1
# A msgpack map, with the key "attrs" at or near its start.
_HEAD = re.compile(rb"[\x80-\x8f].{0,32}\xa5attrs", re.DOTALL)
# A span of a group: its id, its knowledge-base id and its label, then its four offsets.
_SPAN = struct.Struct(">QQQllll")


class TokenSpan(NamedTuple):
    start: int
    end: int
    start_char: int
    end_char: int
    label: str


class Tokens(NamedTuple):
    """One doc's tokens, entities and user data, as `write_docbin` takes them."""

    words: list[str]
    spaces: list[bool]
    iob: NDArray[np.uint64]
    entities: list[TokenSpan]
    #: What `doc.spans["sc"]` holds, if the doc has that group.
    group: list[TokenSpan] | None
    user_data: dict[Any, Any] | None


class _Ids(dict[str, int]):
    """A cache of spaCy's hash of each string."""

    def __missing__(self, string: str) -> int:
        self[string] = StringStore().add(string)
        return self[string]


def is_docbin(path: Path) -> bool:
    """Whether the file starts as a DocBin does, whatever its name."""
    with path.open("rb") as file:
        try:
            return bool(_HEAD.match(zlib.decompressobj().decompress(file.read(4096), 64)))
        except zlib.error:
            return False


def read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """The docs of a `.spacy` file, with their user data.

    `DocBin.get_docs` makes an unpacker for each doc, and srsly searches every installed entry
    point to make one. That costs many times as much as the rest of reading a sentence.
    """
    docbin = DocBin().from_disk(path)
    packed, docbin.user_data = docbin.user_data, []
    unpacker = Unpacker(raw=False, use_list=False, strict_map_key=False, max_buffer_size=0)
    for doc, data in zip_longest(docbin.get_docs(vocab), packed):
        if data is not None:
            unpacker.feed(data)
            doc.user_data.update(unpacker.unpack())
        yield doc


def write_docbin(docs: Iterable[Tokens], path: Path) -> None:
    compressor = zlib.compressobj()
    with (
        TemporaryFile() as tokens,
        TemporaryFile() as spaces,
        TemporaryFile() as user_data,
        path.open("wb") as file,
    ):
        for piece in _message(docs, tokens, spaces, user_data):
            file.write(compressor.compress(piece))
        file.write(compressor.flush())


def _message(
    docs: Iterable[Tokens], tokens: IO[bytes], spaces: IO[bytes], user_data: IO[bytes]
) -> Iterator[bytes]:
    """Yields the msgpack message in pieces. The three files buffer its large fields."""
    packer, ids, lengths = Packer(use_bin_type=True), _Ids(), []
    groups = []
    for doc in docs:
        table = np.zeros((len(doc.words), 3), dtype=np.uint64)
        table[:, 0] = np.fromiter(map(ids.__getitem__, doc.words), np.uint64, len(table))
        table[:, 1] = doc.iob
        for start, end, _, _, label in doc.entities:
            table[start:end, 2] = ids[label]
        tokens.write(table.tobytes())
        spaces.write(bytes(doc.spaces))
        user_data.write(packer.pack(doc.user_data and packer.pack(doc.user_data)))
        groups.append(b"" if doc.group is None else _pack_group(doc.group, packer, ids))
        lengths.append(len(table))
    if tokens.tell() > _MAX_BYTES:
        raise OSError(f"a .spacy file holds at most {_MAX_BYTES // 24:,} characters")
    small = {
        "version": "0.1",
        "attrs": [ORTH, ENT_IOB, ENT_TYPE],
        "lengths": np.array(lengths, dtype=np.int32).tobytes(),
        "strings": sorted(ids),
        "cats": [{}] * len(lengths),
        "flags": [{}] * len(lengths),
        "span_groups": groups,
    }
    large = [
        ("tokens", _BIN32_MARKER + tokens.tell().to_bytes(4), tokens),
        ("spaces", _BIN32_MARKER + spaces.tell().to_bytes(4), spaces),
        ("user_data", packer.pack_array_header(len(lengths)), user_data),
    ]
    yield packer.pack_map_header(len(small) + len(large))
    yield from (packer.pack(key) + packer.pack(value) for key, value in small.items())
    for key, header, file in large:
        yield packer.pack(key) + header
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")


def _pack_group(spans: list[TokenSpan], packer: Packer, ids: _Ids) -> bytes:
    """What `doc.spans.to_bytes()` would give."""
    packed = [_SPAN.pack(0, 0, ids[span.label], *span[:4]) for span in spans]
    group = packer.pack({"name": SPANS_KEY, "attrs": {}, "spans": packed})
    return bytes(packer.pack({group: [SPANS_KEY]}))

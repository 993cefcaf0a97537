import io
import json
import tarfile
from itertools import chain, count, repeat
from pathlib import Path

import pytest

from spacy_zh_attn_ner.files import archives, cells, json_stream, source
from spacy_zh_attn_ner.files.archives import read_members
from spacy_zh_attn_ner.files.json_rows import MAX_DEPTH, parse_object, read_objects
from spacy_zh_attn_ner.files.source import Encodings, Line, Location, Source
from spacy_zh_attn_ner.files.tables import MAX_COLUMNS, read_table
from spacy_zh_attn_ner.util.errors import InputError, RowError


@pytest.mark.parametrize("depth", [MAX_DEPTH, MAX_DEPTH + 1, 40_000])
def test_json_may_nest_only_as_deep_as_the_limit(depth):
    line = '{"x": %s}' % ("[" * (depth - 1) + "]" * (depth - 1))
    if depth > MAX_DEPTH:
        assert isinstance(parse_object(line), RowError)
    else:
        assert parse_object(line) == json.loads(line)


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zst"])
def test_an_archive_is_read_whole_or_refused(compression, monkeypatch):
    content, archive = str(list(range(100_000))).encode(), Path("a.tar")
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as tar:
        (member := tarfile.TarInfo("rows")).size = len(content)
        tar.addfile(member, io.BytesIO(content))
    data = file.getvalue()
    assert read_members(archive, data) == {archive / "rows": content}
    with pytest.raises(InputError, match="damaged"):
        read_members(archive, data[: len(data) // 2] + b"\xff" * 64)
    monkeypatch.setattr(archives, "MAX_BYTES", len(content) - 1)
    with pytest.raises(InputError, match="holds over"):
        read_members(archive, data)


def numbered(texts):
    return (Line(Location(Path("in"), n), text) for n, text in enumerate(texts, 1))


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_LENGTH", 200_000)
    (path := tmp_path / "in").write_text("a" * 200_000 + "\r" + "a" * 200_001)
    with pytest.raises(InputError, match="in:2: the line has over 200,000"):
        list(Source(path).lines(Encodings()))
    with pytest.raises(InputError, match="has over 200,000"):
        Source(path).text(Encodings())


@pytest.mark.parametrize(
    ("filler", "cause"), [("1,", "over 1,000 characters"), ("[" * 99, "deep")], ids=["long", "deep"]
)
def test_an_endless_row_of_an_array_is_refused(monkeypatch, filler, cause):
    if cause != "deep":
        monkeypatch.setattr(json_stream, "MAX_VALUE_LENGTH", 1000)
    with pytest.raises(InputError, match=f"in:2, row 1: .*{cause}"):
        list(read_objects(numbered(chain(["[", '{"x": ['], repeat(filler)))))


def test_a_table_may_have_only_so_many_columns():
    with pytest.raises(InputError, match="in:1: the table has over 16,384 columns"):
        list(read_table(numbered(["text" + "," * MAX_COLUMNS, "好"]), "text"))


def test_quotes_that_never_close_cost_linear_time(monkeypatch):
    parsed, reader = count(), cells._csv.reader

    def counting(texts, **options):
        return reader((text for text, _ in zip(texts, parsed, strict=False)), **options)

    monkeypatch.setattr(cells._csv, "reader", counting)
    assert len(list(read_table(numbered(["a,b,text", *['x","y'] * 1000]), "text"))) == 1000
    assert next(parsed) < 3000

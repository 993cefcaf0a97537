import io
import json
import tarfile
from pathlib import Path

import pytest

from spacy_zh_attn_ner.files.archives import read_members
from spacy_zh_attn_ner.files.json_rows import MAX_DEPTH, parse_object
from spacy_zh_attn_ner.util.errors import InputError, RowError


@pytest.mark.parametrize("depth", [MAX_DEPTH, MAX_DEPTH + 1, 40_000])
def test_json_may_nest_only_as_deep_as_the_limit(depth):
    line = '{"x": %s}' % ("[" * (depth - 1) + "]" * (depth - 1))
    if depth > MAX_DEPTH:
        assert isinstance(parse_object(line), RowError)
    else:
        assert parse_object(line) == json.loads(line)


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zst"])
def test_an_archive_is_read_whole_or_named_as_damaged(compression):
    content, archive = str(list(range(100_000))).encode(), Path("a.tar")
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as tar:
        (member := tarfile.TarInfo("rows")).size = len(content)
        tar.addfile(member, io.BytesIO(content))
    data = file.getvalue()
    assert read_members(archive, data) == {archive / "rows": content}
    with pytest.raises(InputError, match="damaged"):
        read_members(archive, data[: len(data) // 2] + b"\xff" * 64)

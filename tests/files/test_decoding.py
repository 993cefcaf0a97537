"""Bytes to lines: unpacking, decoding and splitting."""

import io
import random
import re
import zipfile
from importlib import import_module

import pytest

from spacy_zh_attn_ner.files import encoding as blocks
from spacy_zh_attn_ner.files.lines import split_lines
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.errors import InputError

POSTS = "今天去了青禾茶社\u200b，味道很好😀\n王建军昨天去了南京。🎉\u200b"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding=None):
        (path := tmp_path / "in").write_bytes(content)
        text = Source(path, encoding).text(encodings := Encodings())
        return text, *encodings

    return read


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, POSTS)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["我想买iPhone", "带GPS", "联通", POSTS])
def test_short_texts_and_posts_are_read_right(read, text, encoding):
    assert read(text.encode(encoding)) == (text, encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我們在臺灣的一個大學，這是他們的時間。", "big5"),
        (POSTS, "utf-8-sig"),
        (POSTS, "utf-16-le"),
        ('{"text": "\\u597d"}\n', "utf-16-le"),
        ('<meta charset="gbk">北京欢迎你', "utf-8"),
        ("BZh9 是什么", "utf-8"),
        ("", "utf-8"),
    ],
)
def test_other_encodings_and_misleading_starts(read, text, encoding):
    assert read(text.encode(encoding))[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_chinese_may_begin_anywhere_after_much_ascii(read, encoding, offset):
    text = "a" * (5 * blocks._BLOCK_BYTES + offset) + POSTS
    assert read(text.encode(encoding)) == (text, encoding)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (POSTS.encode() + b"\xa0" + POSTS.encode(), "in:2: the file is damaged"),
        ("café au lait, très bon".encode("cp1252"), "name it with --encoding"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "is a spreadsheet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "is a spreadsheet"),
        (zipped("a.txt"), "is not text, but application/zip"),
    ],
    ids=["damaged", "cp1252", "xlsx", "xls", "zip"],
)
def test_what_is_not_chinese_text_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("module", ["gzip", "bz2", "lzma", "zstd"])
def test_a_compressed_file_is_read_whole_or_named_as_damaged(read, module):
    compress = import_module(f"compression.{module}").compress
    packed = compress(POSTS.encode("gb18030"))
    assert read(packed * 2) == (POSTS * 2, "gb18030")
    assert read(compress(b""))[0] == ""
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(packed[:-5])


def test_lines_do_not_depend_on_where_blocks_end():
    rng = random.Random(0)
    for _ in range(3000):
        pieces = ["".join(rng.choices("\r\r\n\n\ufeff a", k=rng.randrange(4))) for _ in range(6)]
        expected = re.split(r"(?:\r\r\n|\r\n|\n|\r)(?:\ufeff(?! ))?", "".join(pieces))
        assert list(split_lines(pieces, 100)) == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("华为很好\n苹果太差\n", "gbk"),
        ("华为很好", "gbk"),
        ("联合国削减", "gbk"),
        ("臺北市", "big5"),
    ],
)
def test_what_may_be_gbk_or_big5_is_read_only_once_its_encoding_is_named(read, text, encoding):
    with pytest.raises(InputError, match=r"gb18030 from big5.*--encoding"):
        read(text.encode(encoding))
    assert read(text.encode(encoding), encoding)[0] == text

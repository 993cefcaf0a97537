"""What `annotate` reads from files, folders and pipes."""

import gzip
import io
import json
import os
import random
import sys
from pathlib import Path

import pytest

from spacy_zh_attn_ner.annotate.fields import to_line
from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files.source import PIPE, Encodings
from spacy_zh_attn_ner.util.errors import InputError

ROWS = [{"id": "1", "text": "华为很好，苹果太差"}, {"id": "2", "text": "王建军昨天去了南京。"}]
TEXTS = [row["text"] for row in ROWS]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = "id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in ROWS)
FILES = {
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, ensure_ascii=False, indent=2),
    "objects.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "rows.ndjson": JSONL,
    "rows.csv": CSV,
    "rows.tsv": CSV.replace(",", "\t"),
}
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **options):
    source = Input(Path(path), **options)
    validator = RowValidator(source.path, source.fields)
    return list(source.usable_rows(validator, Encodings(), 1000)), validator.summary()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FILES)
def test_a_pipe_reads_as_the_file_does(name, pack, monkeypatch):
    content = pack(FILES[name].encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    path = write(name + ".gz" * (pack is gzip.compress), content)
    assert read(PIPE)[0] == read(path)[0] == ROWS


@pytest.mark.parametrize("first", ["[微笑]今天很好", "[1] 参考文献", "{名字}你好", "text", "a,b"])
def test_plain_text_that_resembles_another_format_stays_text(first):
    assert read(write("in.txt", f"{first}\n好"))[0] == [{"text": first}, {"text": "好"}]


def test_a_folder_counts_the_files_that_it_passes_over(capsys):
    write("pile/a.NDJSON", JSONL)
    write("pile/b/c.jsonl.gz", gzip.compress(JSONL.encode()))
    for name in ("x.docx", "b/y.tar.gz", ".z.txt"):
        write(f"pile/{name}", "好")
    Path("pile/d.ndjson").hardlink_to("pile/a.NDJSON")
    assert read("pile") == (ROWS * 2, "Annotated: 4. Skipped: 0. Files passed over: 4.")
    said = capsys.readouterr().err
    assert "y.tar.gz and 1 more: the suffix is none of" in said
    assert ".z.txt: hidden" in said and "d.ndjson: a link" in said


@needs_links
def test_links_are_followed_and_each_file_is_read_once_under_its_own_name():
    write("pile/real/b.txt", "乙")
    write("outside/c.txt", "丙")
    links = {"a.txt": "real/b.txt", "alias": "real", "out": "../outside", "gone.txt": "absent"}
    for name, target in (links | {"real/up": "..", "real/here": "."}).items():
        Path("pile", name).symlink_to(target)
    rows, summary = read("pile")
    assert [row["file"] for row in rows] == ["pile/out/c.txt", "pile/real/b.txt"]
    assert summary.endswith("Files passed over: 2.")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")
def test_a_file_name_in_another_encoding_does_not_spoil_the_rows():
    write("pile/" + os.fsdecode("评论.txt".encode("gbk")), "好")
    assert [row["text"] for row in read("pile")[0]] == ["好"]


@pytest.mark.parametrize("damage", [b"\xff", b"\\\xff", b"\\\\\xff"])
def test_a_damaged_line_is_skipped_and_never_garbled(damage):
    path = write("in.txt", "\n".join(TEXTS).encode() + b"\n" + damage + b"\n\\udcff")
    assert [row["text"] for row in read(path)[0]] == [*TEXTS, "\\udcff"]


def test_damaged_gbk_is_read_only_once_its_encoding_is_named():
    path = write("in.txt", "\n".join(TEXTS * 5000).encode("gbk") + b"\n\xff\n")
    with pytest.raises(InputError, match=r"in.txt:10001: .* not gb18030 .* --encoding"):
        read(path)
    assert read(path, encoding="gbk")[1] == "Annotated: 10,000. Skipped: 1."


@pytest.mark.parametrize("name", [*FILES, "rows.txt"])
def test_any_damage_gives_valid_rows_or_a_message(name):
    rng, clean = random.Random(name), FILES.get(name, JSONL)
    pieces = [*b'"\\,;|\t\r\n[]{}: \0\xff\x81'.decode("latin-1"), "NaN", "\\ud800", "9" * 5000]
    refused = 0
    for _ in range(trials := 100):
        data = bytearray(clean.encode(rng.choice(["utf-8", "utf-8", "gb18030", "utf-16"])))
        if rng.random() < 0.1:
            data = bytearray(gzip.compress(data, mtime=0))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choice(pieces).encode("latin-1")
        try:
            rows, _ = read(write(name, data))
        except InputError as error:
            refused += 1
            assert name in str(error)
        else:
            assert all(json.loads(to_line(row), parse_constant=pytest.fail) for row in rows)
    assert 0 < refused < trials

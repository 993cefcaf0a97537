"""`convert` replaces only a DocBin, and only with a whole one."""

import subprocess
import sys
import zlib

import pytest
from converting import load
from samples import CLEAN, TEXT, json_lines
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus import CorpusError, convert

OLD = DocBin(docs=[Doc(Vocab(), ["旧"])], store_user_data=True).to_bytes()


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.jsonl").write_text(json_lines(CLEAN), "utf-8")
    return tmp_path / "a.jsonl"


@pytest.mark.parametrize("name", ["b.jsonl", "b.spacy"])
@pytest.mark.parametrize("content", [json_lines(CLEAN).encode(), zlib.compress(b"notes")], ids=len)
def test_a_file_that_is_no_docbin_is_kept(source, name, content):
    (target := source.with_name(name)).write_bytes(content)
    with pytest.raises(CorpusError, match="is not replaced"):
        convert(source, target, "jsonl")
    assert target.read_bytes() == content


@pytest.mark.parametrize("content", [OLD, b""], ids=["DocBin", "empty"])
def test_a_docbin_is_replaced_whatever_its_name(source, content):
    (target := source.with_name("corpus.bin")).write_bytes(content)
    for _ in range(2):
        convert(source, target, "jsonl")
    assert [doc.text for doc in load(target)] == [TEXT]


def test_an_empty_input_in_a_folder_is_kept(tmp_path):
    (tmp_path / "a.txt").write_text("你好", "utf-8")
    (tmp_path / "a.ann").touch()
    with pytest.raises(CorpusError, match="is an input"):
        convert(tmp_path, tmp_path / "a.ann", "brat")


DIES_WHILE_WRITING = """
import os, pathlib, sys
from spacy_zh_attn_ner.corpus import convert, docbin

def die(*_):
    yield os.urandom(2**20)
    os._exit(9)

docbin._message = die
convert(*map(pathlib.Path, sys.argv[1:]), "jsonl")
"""


@pytest.mark.slow
def test_a_kill_leaves_the_old_corpus(source):
    (target := source.with_name("out.spacy")).write_bytes(OLD)
    command = [sys.executable, "-c", DIES_WHILE_WRITING, source, target]
    assert subprocess.run(command, check=False).returncode == 9
    assert target.read_bytes() == OLD
    assert list(source.parent.glob("*.spacy")) == [target]

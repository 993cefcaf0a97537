"""Output that replaces no input, and appears whole."""

import os
import stat
import sys
from pathlib import Path

import pytest

from spacy_zh_attn_ner.files.output import atomic_write, check_output, lock_output
from spacy_zh_attn_ner.files.source import PIPE
from spacy_zh_attn_ner.util.errors import OutputError


@pytest.fixture
def target(tmp_path):
    (path := tmp_path / "旧 out").write_text("old")
    return path


def refuse(path, *args):
    raise PermissionError("The process cannot access the file")  # As Windows does if it is open.


def test_the_file_on_standard_input_is_an_input(target, monkeypatch):
    monkeypatch.setattr(os, "fstat", lambda descriptor: target.stat())
    check_output(target.with_name("new"), [PIPE])
    with pytest.raises(OutputError, match="is in the input"):
        check_output(target, [PIPE])


def test_an_output_that_another_program_has_open_stays_as_it_was(target, monkeypatch):
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OutputError, match="has it open"), atomic_write(target) as draft:
        draft.write_text("new")
    assert target.read_text() == "old" and list(target.parent.iterdir()) == [target]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_private_output_stays_private(target):
    target.chmod(0o600)
    with atomic_write(target) as draft:
        draft.write_text("new")
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("new", 0o600)


def test_a_lock_that_cannot_be_deleted_is_released_all_the_same(tmp_path, monkeypatch):
    runs = 0
    for _ in range(2):
        with monkeypatch.context() as patch, lock_output(tmp_path / "lock"):
            patch.setattr(Path, "unlink", refuse)
            runs += 1
    assert runs == 2

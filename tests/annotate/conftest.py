from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app


@pytest.fixture
def run(model_path, tmp_path, monkeypatch):
    """Writes the input file, annotates it, and returns the result of the command."""
    monkeypatch.chdir(tmp_path)

    def run(name, content, target="out.jsonl", *options, **settings):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = ["annotate", str(model_path), name, target, *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False, **settings)

    return run

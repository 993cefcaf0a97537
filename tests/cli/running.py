"""Runs commands and workflows in this process, on a tiny corpus."""

import json

from helpers import TINY_CORPUS
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app

BRIEFLY = ["training.max_steps=2", "training.eval_frequency=2"]


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def write_splits(folder):
    """Writes three splits, each with texts of its own."""
    folder.mkdir(parents=True)
    for split, ending in {"train": "啊", "dev": "吧", "test": "呢"}.items():
        rows = (json.dumps({"text": text + ending, "spans": spans}) for text, spans in TINY_CORPUS)
        (folder / f"{split}.jsonl").write_text("\n".join(rows), "utf-8")
    return folder


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}

"""The workflow in project.yml."""

import hashlib
import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.metadata import version

import pytest
import srsly
from helpers import ROOT, copy_project, python, spacy_cli
from spacy.util import load_config
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.cli.training import _as_options

ROWS = "张 B-PER\n三 I-PER\n来 O\n".encode()


def step(*args):
    return CliRunner().invoke(app, ["project", *args])


def test_the_workflow_trains_scores_and_shows_the_model(project):
    folder, output = project
    assert {path.stem for path in (folder / "corpus/sample").iterdir()} == {"train", "dev", "test"}
    scores = json.loads((folder / "metrics/sample-default.json").read_bytes())
    assert scores["ents_f"] > 0.7
    assert "Unseen" in (folder / "metrics/sample-default.html").read_text("utf-8")
    assert f"{100 * scores['ents_f']:.2f}" in output
    assert 'spacy.load("training/sample-default/model-best")' in output


def test_a_built_wheel_starts_a_project(tmp_path):
    source = shutil.copytree(
        ROOT / "spacy_zh_attn_ner", tmp_path / "source/spacy_zh_attn_ner"
    ).parent
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    for path in copy_project(tmp_path / "expected").iterdir():
        (source / path.name).symlink_to(path)
    python("setup.py", "build_py", "--build-lib", tmp_path / "built", cwd=source)
    program = (
        "from spacy_zh_attn_ner.cli import new; new.new(new.Path('../mine')); print(new.TEMPLATE)"
    )
    assert python("-c", program, cwd=tmp_path / "built").stdout.endswith("template\n")
    mine, expected = (
        {p.relative_to(tmp_path / name) for p in (tmp_path / name).rglob("*")}
        for name in ("mine", "expected")
    )
    assert mine == expected and len(mine) > 10
    assert "not empty" in CliRunner().invoke(app, ["new", str(tmp_path / "mine")]).output


@pytest.mark.slow
def test_training_is_skipped_when_nothing_changed(project):
    assert "Skipping 'fit'" in spacy_cli("project", "run", "fit", cwd=project[0]).stdout


@pytest.mark.slow
def test_variables_reach_the_run(project, tmp_path):
    folder = copy_project(tmp_path)
    (folder / "corpus").symlink_to(project[0] / "corpus")
    overrides = "training.max_steps=2 training.dropout=0.25"
    variables = {"config": "self_attn", "seed": 7, "name": "my run", "overrides": overrides}
    options = [word for name, value in variables.items() for word in (f"--vars.{name}", value)]
    spacy_cli("project", "run", "fit", ".", *options, cwd=folder)
    config = load_config(folder / "training/my run/model-best/config.cfg", interpolate=True)
    assert [config["training"][key] for key in ("max_steps", "dropout", "seed")] == [2, 0.25, 7]
    assert "SelfAttn" in config["components"]["zh_attn_ner"]["model"]["encoder"]["@architectures"]


def test_overrides_come_with_or_without_dashes():
    words = ["a.b=1", "--c.d", "x=y", "e.f", "-1", "--g.h=i=j"]
    assert _as_options(words) == ["--a.b", "1", "--c.d", "x=y", "--e.f", "-1", "--g.h", "i=j"]


@pytest.mark.slow
def test_a_package_loads_by_name_and_requires_us(project, tmp_path):
    spacy_cli("project", "run", "package", cwd=project[0])
    (wheel,) = project[0].glob("packages/sample-default/*/dist/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    (metadata,) = tmp_path.glob("*.dist-info/METADATA")
    assert (
        f"Requires-Dist: spacy-zh-attn-ner>={version('spacy-zh-attn-ner')}\n"
        in metadata.read_text(encoding="utf-8")
    )
    assert all(
        part in metadata.read_text("utf-8") for part in ("## Test scores", 'load("zh_sample_')
    )
    program = "import spacy; print(spacy.load('zh_sample_default')('王建军去了南京').ents)"
    assert python("-c", program, env={"PYTHONPATH": str(tmp_path)}).stdout == "(王建军, 南京)\n"


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """A project whose corpus `mine` is one file on a loopback server. Yields that file."""
    monkeypatch.chdir(copy_project(tmp_path / "project"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    project = srsly.read_yaml("project.yml")
    project["corpora"]["mine"] = {"format": "conll", "files": {"train": "rows"}}
    url = f"http://127.0.0.1:{server.server_port}/rows"
    checksum = hashlib.md5(ROWS).hexdigest()
    project["assets"] = [{"dest": "assets/mine/rows", "url": url, "checksum": checksum}]
    srsly.write_yaml("project.yml", project)
    yield tmp_path / "rows"
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_and_verified_every_time(remote):
    local = remote.parent / "project/assets/mine/rows"
    remote.write_bytes(ROWS)
    assert step("fetch", "mine").exit_code == 0
    assert local.read_bytes() == ROWS
    remote.unlink()
    assert step("fetch", "mine").exit_code == 0
    local.write_bytes(b"edited")
    result = step("fetch", "mine")
    assert (result.exit_code, local.read_bytes()) == (1, b"edited")
    assert "damaged or changed" in result.output


def test_a_corrupt_download_leaves_nothing(remote):
    remote.write_bytes(ROWS[:-3])
    result = step("fetch", "mine")
    assert result.exit_code == 1 and "corrupt" in result.output
    assert not (remote.parent / "project/assets/mine").exists()


@pytest.mark.slow
def test_a_failed_download_stops_the_workflow(remote):
    result = spacy_cli("project", "run", "train", ".", "--vars.corpus", "mine", check=False)
    assert result.returncode == 1
    assert "404" in result.stderr and "assets/mine/rows" in result.stderr
    assert "Traceback" not in result.stderr and "project convert" not in result.stdout


def test_an_unknown_corpus_lists_the_known_ones(remote):
    result = step("fetch", "Weibo")
    assert result.exit_code == 1 and "sample, weibo, resume" in result.output


def test_vectors_that_cannot_be_read_stop_training_with_advice(project, monkeypatch, tmp_path):
    monkeypatch.chdir(project[0])
    result = step("fit", "sample", "configs/default.cfg", str(tmp_path), "--vectors", str(tmp_path))
    assert result.exit_code == 1 and "--vars.vectors none" in result.output

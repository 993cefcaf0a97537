"""The workflow in project.yml."""

import json
import shutil
import zipfile
from importlib.metadata import version

import pytest
from helpers import ROOT, copy_project, python, spacy_cli
from spacy.util import load_config
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.cli.project.evaluate import print_table
from spacy_zh_attn_ner.cli.training import _as_options


def step(*args):
    return CliRunner().invoke(app, ["project", *args])


def test_the_train_command_trains_scores_and_shows_the_model(project):
    folder, output = project
    assert {path.stem for path in (folder / "corpus/sample").iterdir()} == {"train", "dev", "test"}
    scores = json.loads((folder / "metrics/sample-default.json").read_bytes())
    assert scores["ents_f"] > 0.7
    assert "Unseen" in (folder / "metrics/sample-default.html").read_text("utf-8")
    assert f"{100 * scores['ents_f']:.2f}" in output
    assert 'spacy.load("training/sample-default/model-best")' in output


def test_scores_line_up_after_long_names_and_chinese_ones(capsys):
    print_table("Scores", {"Sentiment in mixed texts, macro F1": ["100.00"], "人名": ["5.00"]})
    *_, long, chinese = capsys.readouterr().out.splitlines()
    assert long == "Sentiment in mixed texts, macro F1   100.00"
    assert len(chinese.replace("人名", "wide")) == len(long)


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
def test_the_workflow_runs_whole_and_skips_a_training_that_is_done(project):
    output = spacy_cli("project", "run", "train", cwd=project[0]).stdout
    assert "was trained on this data" in output and "spacy.load(" in output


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


def test_vectors_that_cannot_be_read_stop_training_with_advice(project, monkeypatch, tmp_path):
    monkeypatch.chdir(project[0])
    result = step("fit", "sample", "configs/default.cfg", str(tmp_path), "--vectors", str(tmp_path))
    assert result.exit_code == 1 and "--vars.vectors none" in result.output

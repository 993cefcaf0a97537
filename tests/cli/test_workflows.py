"""project.yml, through weasel's interpolation and its splitting on Windows and elsewhere."""

import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import ROOT, copy_project
from running import BRIEFLY, run, write_splits
from weasel.cli import run as weasel
from weasel.util import commands, load_project_config, parse_config_overrides

from spacy_zh_attn_ner.cli.project.quoting import unquote
from spacy_zh_attn_ner.corpus.docbin import read_docs

NAME = "我的 数据"
COMMANDS = [command["name"] for command in srsly.read_yaml(ROOT / "project.yml")["commands"]]


def variables(**values):
    return parse_config_overrides([w for k, v in values.items() for w in (f"--vars.{k}", v)])


@pytest.fixture
def workflow(tmp_path, monkeypatch):
    """Runs a workflow, with its steps in this process. Returns what they printed."""
    monkeypatch.chdir(copy_project(tmp_path / "我的 项目"))

    def call(name, **values):
        printed = []

        def run_step(words, capture):
            result = run(*words[3:])
            printed.append(result.output)
            if result.exit_code:
                raise SystemExit(result.output)

        monkeypatch.setattr(weasel, "run_command", run_step)
        weasel.project_run(Path.cwd(), name, overrides=variables(vectors="none", **values))
        return printed

    return call


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("path", ["", f"D:/{NAME}/a b"])
def test_a_command_gets_the_same_words_on_every_system(name, path, monkeypatch):
    values = dict.fromkeys(["corpus", "config", "vectors", "raw", "text_field", "teacher"], path)
    overrides = f"a.b=1 paths.gazetteer='{path}' 'paths.names={path}'"
    project = load_project_config(ROOT, overrides=variables(**values, overrides=overrides))
    (command,) = (each for each in project["commands"] if each["name"] == name)
    for line in command["script"]:
        monkeypatch.setattr(commands, "is_windows", False)
        expected = commands.split_command(line)
        monkeypatch.setattr(commands, "is_windows", True)
        words = commands.split_command(line)
        assert unquote(words) == expected
        assert all(path in word for word in expected if NAME[:2] in word)
        # No other command removes quotes.
        assert words == expected or words[3] == "project" or words[1] == "scripts/prepare.py"


@pytest.mark.parametrize("is_windows", [False, True])
def test_the_workflows_run_on_paths_with_spaces(workflow, is_windows, monkeypatch):
    monkeypatch.setattr(commands, "is_windows", is_windows)
    write_splits(Path("assets", NAME))
    Path("名 单.tsv").write_text("上海\tLOC", "utf-8")
    Path("原 文.txt").write_text("王建军昨天去了南京。", "utf-8")
    overrides = " ".join([*BRIEFLY, "paths.gazetteer='名 单.tsv'"])
    mine = {"corpus": NAME, "format": "jsonl", "overrides": overrides}
    plan, *_ = workflow("train", **mine, sed="1")
    assert f"corpus      {NAME}\n" in plan and "seed        0\n" in plan
    workflow("distill", **mine, raw="原 文.txt", teacher=f"training/{NAME}-default/model-best")
    for name in (f"{NAME}-default", f"{NAME}-distilled"):
        config = spacy.load(f"training/{name}/model-best").config
        assert config["paths"]["gazetteer"] == "名 单.tsv"
        assert Path(f"metrics/{name}.html").exists()


@pytest.mark.parametrize("name", ["train", "distill", "ready"])
def test_a_workflow_refuses_a_misspelt_override_before_any_work(workflow, name):
    with pytest.raises(SystemExit, match=r"nearest is training\.patience"):
        workflow(name, raw="posts.txt", overrides="training.patiense=9")
    assert not Path("corpus").exists()


def test_a_workflow_takes_no_path_as_its_corpus(workflow, tmp_path):
    with pytest.raises(SystemExit, match="the train command"):
        workflow("convert", corpus=write_splits(tmp_path / "data").as_posix(), format="jsonl")


def test_the_project_of_an_earlier_release_still_trains(workflow):
    shutil.copyfile(Path(__file__).with_name("project-0.3.0.yml"), "project.yml")
    write_splits(Path("assets/mine"))
    workflow("train", corpus="mine", format="jsonl", overrides=" ".join(BRIEFLY))
    assert spacy.load("training/mine-default/model-best").meta["labels"]["zh_attn_ner"]


def test_a_workflow_can_be_told_the_ends_and_the_encoding(workflow):
    Path("assets/mine").mkdir()
    for split in ("train", "dev", "test"):
        row = '{"text": "王芳来了", "spans": [[0, 1, "PER"]]}'
        Path(f"assets/mine/{split}.jsonl").write_text(row, "hz")
    workflow("convert", corpus="mine", format="jsonl", ends="inclusive", encoding="hz")
    (doc,) = read_docs(Path("corpus/mine/train.spacy"), spacy.blank("zh").vocab)
    assert [ent.text for ent in doc.ents] == ["王芳"]

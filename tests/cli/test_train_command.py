"""The `train` command, and that a training is safe to repeat."""

from importlib import import_module
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import copy_project
from running import BRIEFLY, contents, run, write_splits

from spacy_zh_attn_ner.cli.project.discovery import find_splits, matching_files
from spacy_zh_attn_ner.files import output as locks
from spacy_zh_attn_ner.pipeline.recognizer import Recognizer
from spacy_zh_attn_ner.training.output import MODELS, OutputFolder

RUN = Path("training/mine-default")


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_project(tmp_path))
    write_splits(Path("assets/mine"))


def train(*options):
    mine = ["--corpus", "mine", "--format", "jsonl", "--vectors", "none"]
    return run("train", *mine, *BRIEFLY, *options)


def trains(*options):
    result = train(*options)
    assert result.exit_code == 0, result.output
    return "Training the model" in result.output


def test_it_takes_any_path():
    data = write_splits(Path("D", "我的 数据\\new's $1"))
    config = data.parent / "模型 一.cfg"
    config.write_text(Path("configs/default.cfg").read_text("utf-8"), "utf-8-sig", newline="\r\n")
    (names := Path("data\\names.tsv")).parent.mkdir(exist_ok=True)
    names.write_text("上海\tLOC", "utf-8")
    before = contents(data)
    assert trains("--corpus", data.absolute(), "--config", config, f"paths.gazetteer={names}")
    [output] = Path("training").iterdir()
    assert output.name.startswith(data.name) and output.name.endswith("-模型 一")
    nlp = spacy.load(output / "model-best")
    assert nlp.config["paths"]["gazetteer"] == str(names)
    assert Path(f"metrics/{output.name}.html").exists() and contents(data) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sed", "1"], "--sed is no option"),
        (["--vars.seed", "1"], "no setting vars.seed"),
        (["training.patiense=9"], "nearest is training.patience"),
        (["--config", "defualt"], "default.cfg"),
        (["--corpus", "absent/rows.jsonl"], "There is no"),
        (["--corpus", "assets/mine", "--format", "auto"], "Name the format"),
        (["paths.gazetteer=absent.tsv"], "absent.tsv"),
    ],
)
def test_a_mistake_is_refused_before_any_work(options, message):
    result = train(*options)
    assert result.exit_code == 1 and message in result.output
    assert not Path("corpus").exists() and not Path("training").exists()


def test_only_a_changed_input_trains_again():
    names, config = Path("names.tsv"), Path("configs/default.cfg")
    names.write_text("上海\tLOC", "utf-8")
    option = f"paths.gazetteer={names}"
    assert trains(option) and not trains(option)
    names.write_text("北京\tLOC", "utf-8")
    assert trains(option)
    config.write_text(config.read_text("utf-8").replace("dropout = 0.3", "dropout = 0"), "utf-8")
    assert trains(option)
    # The folder's bytes, in the order of their names, stay the same.
    Path("assets/mine/test.jsonl").rename("assets/mine/dev2.jsonl")
    Path("assets/mine/dev.jsonl").rename("assets/mine/a_test.jsonl")
    assert trains(option)
    (RUN / "model-best/meta.json").unlink()
    assert trains(option) and trains(option, "--force")


def test_a_split_that_the_corpus_no_longer_has_is_removed():
    project = srsly.read_yaml("project.yml")
    for splits in (["dev", "test", "train"], ["dev", "train"]):
        project["corpora"]["mine"] = {"format": "jsonl", "files": {s: f"{s}.jsonl" for s in splits}}
        srsly.write_yaml("project.yml", project)
        run("project", "convert", "mine")
        assert sorted(path.stem for path in Path("corpus/mine").iterdir()) == splits


def test_a_stopped_run_is_kept_beside_the_finished_model(monkeypatch):
    assert trains()
    finished, update, steps = contents(RUN), Recognizer.update, []

    def stop_at_the_second_step(*args, **kwargs):
        steps.append(None)
        if len(steps) % 2 == 0:
            raise KeyboardInterrupt
        return update(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(Recognizer, "update", stop_at_the_second_step)
        assert train("--seed", 1).exit_code and train("--seed", 2).exit_code
    assert finished.items() < contents(RUN).items()
    for seed in (1, 2):
        assert spacy.load(RUN / f"unfinished-{seed}/model-best").config["system"]["seed"] == seed
    assert trains("--seed", 3) and not list(RUN.glob("unfinished*"))
    assert spacy.load(RUN / "model-last").config["system"]["seed"] == 3


@pytest.mark.parametrize("killed_at", range(1, 7))
def test_a_kill_between_two_renames_loses_neither_model(killed_at, monkeypatch):
    def draft_of(text):
        draft = output.new_draft()
        for name in MODELS:
            (draft / name).mkdir()
            (draft / name / "weights").write_text(f"{text} {name}")
        return draft

    def rename_as_windows_does(path, target):
        assert not target.exists()
        if next(renames) == killed_at:
            raise KeyboardInterrupt
        return path.replace(target)

    output, renames = OutputFolder(RUN), iter(range(99))
    output.finish(draft_of("old"), "old")
    monkeypatch.setattr(Path, "rename", rename_as_windows_does)
    with pytest.raises(KeyboardInterrupt):
        output.finish(draft_of("new"), "new")
    assert {b"old model-best", b"new model-best"} <= set(contents(RUN).values())
    output.install_finished()
    assert output.is_trained_on("new") and len(contents(RUN)) == 3


def test_a_second_run_under_one_name_is_refused(monkeypatch):
    monkeypatch.setattr(locks, "LOCK_SECONDS", 0)
    with OutputFolder(RUN).lock():
        assert "Another run" in train().output and not Path("corpus").exists()
        assert "Another run" in run("project", "fit", "mine", "configs/default.cfg", RUN).output


def test_a_run_does_not_replace_its_own_input():
    (RUN / "model-best").mkdir(parents=True)
    assert "would replace" in train("--vectors", RUN / "model-best").output


def test_a_missing_split_is_refused():
    result = run("project", "fit", "mine", "configs/default.cfg", RUN)
    assert result.exit_code == 1 and "train.spacy. Make it with" in result.output


def test_each_source_has_its_own_corpus_and_run(monkeypatch):
    command, outputs = import_module("spacy_zh_attn_ner.cli.train"), []
    monkeypatch.setattr(command, "fit", lambda _, __, output, *a, **k: outputs.append(output))
    monkeypatch.setattr(command, "review", lambda *_: None)
    hotels, phones = (write_splits(Path(name, "sample")) for name in ("hotels", "phones"))
    for source in (
        hotels,
        phones,
        hotels / "train.jsonl",
        phones / "train.jsonl",
        hotels.resolve(),
    ):
        result = train("--corpus", source)
        assert result.exit_code == 0, result.output
    assert len({*outputs}) == len(list(Path("corpus").iterdir())) == 4
    assert outputs[0] == outputs[-1] and not Path("corpus/sample").exists()


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_linked_file_is_read_once_in_each_split(link):
    folder = Path("assets/mine").resolve()
    (folder / "test.jsonl").unlink()
    link(folder / "test.jsonl", folder / "dev.jsonl")
    link(folder / "train_link.jsonl", folder / "train.jsonl")
    splits = [(split, folder / f"{split}.jsonl") for split in ("dev", "test", "train")]
    assert find_splits(folder, "jsonl") == splits
    assert matching_files(folder, "train*") == [folder / "train.jsonl"]

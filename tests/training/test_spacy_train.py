"""The component under spaCy's own commands."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
import spacy
import torch
from helpers import CONFIGS, ROOT, TINY_CORPUS, python, spans, weights_of, write_corpus
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate
from spacy.cli.init_pipeline import _init_labels
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_zh_attn_ner.training.schedule import warmup_decay

DEFAULT = ROOT / "configs/default.cfg"
WITH_ORG = [("李雷加入腾讯", [(0, 2, "PER"), (4, 6, "公司")])]


@pytest.fixture
def configure(tmp_path):
    def configure(corpus=TINY_CORPUS, **training):
        path = str(write_corpus(tmp_path / "corpus.spacy", corpus))
        overrides = {"paths.train": path, "paths.dev": path, "paths.vectors": "none"}
        return load_config(DEFAULT, overrides | {f"training.{k}": v for k, v in training.items()})

    return configure


def trained(config, output):
    train(init_nlp(config), output)
    return spacy.load(output / "model-best")


def schedule_of(config):
    training = init_nlp(config).config.interpolate()["training"]
    assert training["optimizer"]["learn_rate"]["total_steps"] == training["max_steps"]
    assert training["max_steps"] % training["eval_frequency"] == 0
    assert training["max_epochs"] == 0
    return training["max_steps"], training["eval_frequency"]


def test_a_tiny_corpus_trains_with_no_retuning(configure, tmp_path):
    trained(configure(), tmp_path)
    scores = evaluate(str(tmp_path / "model-best"), tmp_path / "corpus.spacy")
    assert scores["ents_f"] == 1.0
    assert sorted(scores["ents_per_type"]) == ["LOC", "PER"]


def test_the_schedule_grows_with_the_corpus(configure):
    one, many = (schedule_of(configure([("字" * 1500, [])] * batches)) for batches in (1, 40))
    assert one[0] < many[0] < 40 * one[0]
    assert one[0] // one[1] == many[0] // many[1] == 10


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"max_steps": 50}, (50, 5)),
        ({"max_steps": 30, "eval_frequency": 200}, (30, 30)),
        ({"max_steps": 5003}, (5000, 500)),
        ({"max_steps": 1009, "eval_frequency": 20}, (1000, 20)),
        ({"max_epochs": 8}, (8, 1)),
        ({"max_epochs": 5000}, (5000, 500)),
        ({"max_epochs": 5000, "max_steps": 40}, (40, 4)),
    ],
)
def test_the_last_step_is_always_evaluated(configure, settings, expected):
    assert schedule_of(configure(**settings)) == expected


@pytest.mark.parametrize(
    ("long_run", "expected"),
    [(3000, (560, 750, 0.4, 0.5)), (280, (280, 1500, 0.2, 0.25)), (56, (140, 3000, 0.04, 0.05))],
)
def test_a_long_run_takes_larger_batches_and_less_regularising(configure, long_run, expected):
    config = configure([("字" * 750, [])] * 16)
    config["initialize"]["after_init"]["long_run"] = long_run
    nlp = init_nlp(config)
    training, swap_rate = nlp.config["training"], nlp.get_pipe("zh_attn_ner").swap_rate
    planned = training["max_steps"], training["batcher"]["size"], training["optimizer"]["L2"]
    assert (*planned, swap_rate) == pytest.approx(expected)
    assert nlp.config["components"]["zh_attn_ner"]["swap_rate"] == 0.5


@pytest.mark.parametrize(("steps", "expected"), [(10, 16), (1000, 1.125), (10_000, 0.4)])
def test_the_ngrams_learn_faster_in_a_shorter_run(configure, steps, expected):
    shim = init_nlp(configure(max_steps=steps)).get_pipe("zh_attn_ner").shim
    assert shim.rate_of("head.ngrams") == pytest.approx(expected)


def test_a_sourced_models_ngrams_get_that_rate_too(configure, model_path):
    config = configure(max_steps=10)
    config["components"]["zh_attn_ner"] = {"source": str(model_path)}
    assert init_nlp(config).get_pipe("zh_attn_ner").shim.rate_of("head.ngrams") == 16


def test_the_corpus_may_be_named_without_paths_train(configure):
    config = configure().interpolate()
    config["paths"]["train"] = None
    assert schedule_of(config) == (200, 20)


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_spacy_debug_accepts_the_configs(path, tmp_path, capsys):
    corpus = str(write_corpus(tmp_path / "corpus.spacy"))
    debug_config(path, overrides={"paths.train": corpus, "paths.dev": corpus})
    assert "Config is valid" in capsys.readouterr().out


def test_the_rate_warms_up_decays_and_never_reaches_zero():
    rates = list(islice(warmup_decay(1.0, 10, 0.2, 0.1), 12))
    assert rates[:4] == pytest.approx([0.5, 1.0, 0.875, 0.75])
    assert rates[-3:] == [0.1] * 3
    assert next(warmup_decay(1.0, 0, 0.2, 0.1)) == 1.0


def test_labels_from_init_labels_are_accepted_back(configure, tmp_path):
    _init_labels(init_nlp(configure(WITH_ORG)), tmp_path)
    path = tmp_path / "zh_attn_ner.json"
    assert json.loads(path.read_bytes()) == ["PER", "公司"]
    config = configure()
    reader = {"@readers": "spacy.read_labels.v1", "path": str(path)}
    config["initialize"]["components"]["zh_attn_ner"]["labels"] = reader
    assert init_nlp(config).get_pipe("zh_attn_ner").labels == ("PER", "公司", "LOC")


def test_a_streamed_corpus_may_bring_a_label_late(configure, tmp_path):
    config = configure(TINY_CORPUS * 26 + WITH_ORG * 20, max_epochs=-1, max_steps=60)
    assert init_nlp(config).get_pipe("zh_attn_ner").labels == ("LOC", "PER")
    assert spans(trained(config, tmp_path)("李雷加入腾讯")) == WITH_ORG[0][1]


def test_a_sourced_model_learns_a_new_label_and_keeps_the_rest(configure, model_path, tmp_path):
    config = configure(TINY_CORPUS + WITH_ORG, max_steps=60)
    config["components"]["zh_attn_ner"] = {"source": str(model_path)}
    nlp = trained(config, tmp_path)
    assert spans(nlp("李雷加入腾讯")) == WITH_ORG[0][1]
    assert spans(nlp("王建军昨天去了南京")) == [(0, 3, "PER"), (7, 9, "LOC")]


def test_a_frozen_model_annotates_for_others_and_stays(configure, nlp, model_path, tmp_path):
    seen = []

    class Spy:
        def __call__(self, doc):
            return doc

        def update(self, examples, **_):
            seen.extend(ent.text for example in examples for ent in example.predicted.ents)

    Language.factory("spy", func=lambda nlp, name: Spy())
    config = configure(max_steps=2)
    config["nlp"]["pipeline"].append("spy")
    config["components"] = {"zh_attn_ner": {"source": str(model_path)}, "spy": {"factory": "spy"}}
    for role in ("frozen_components", "annotating_components"):
        config["training"][role] = ["zh_attn_ner"]
    torch.testing.assert_close(weights_of(trained(config, tmp_path)), weights_of(nlp))
    assert "上海" in seen


@pytest.mark.slow
def test_one_seed_gives_one_model_whatever_the_hash_seed(tmp_path):
    corpus = write_corpus(tmp_path / "corpus.spacy", TINY_CORPUS + WITH_ORG)
    options = ["--paths.train", corpus, "--paths.dev", corpus, "--paths.vectors", "none"]

    def run(hash_seed):
        output = tmp_path / hash_seed
        command = "-m", "spacy", "train", DEFAULT, *options, "--training.max_steps", 10
        python(
            *command, "--output", output, env={"PYTHONHASHSEED": hash_seed, "OMP_NUM_THREADS": "1"}
        )
        files = sorted((output / "model-last/zh_attn_ner").iterdir())
        meta = json.loads((output / "model-last/meta.json").read_bytes())
        return [path.read_bytes() for path in files], meta["performance"]

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run, "12")
    assert first == second

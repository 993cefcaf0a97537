"""A wrong override or value is refused with the nearest key or the range."""

import re

import pytest
from helpers import CONFIGS, ROOT

from spacy_zh_attn_ner.cli.training import settings_of
from spacy_zh_attn_ner.training.config import load_config
from spacy_zh_attn_ner.util.errors import SetupError

DEFAULT = ROOT / "configs/default.cfg"
MODEL = "components.zh_attn_ner.model"


def load(overrides="", config=DEFAULT):
    return load_config(config, settings_of(ROOT, "none", 0, overrides.split()))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.patiense=9", "nearest is training.patience."),
        ("paths.gazeteer=x", "nearest is paths.gazetteer."),
        ("system.sed=1", "nearest is system.seed."),
        ("trainin.max_steps=5", "nearest is training.max_steps."),
        ("training.learn_rate=0.1", "nearest is training.optimizer.learn_rate."),
        ("training.optimizer.l2=0", "nearest is training.optimizer.L2."),
        ("corpora.dev.limt=9", "nearest is corpora.dev.limit."),
        ("components.zh_attn_ner.alias=[]", "nearest is components.zh_attn_ner.aliases."),
        ("initialize.components.zh_attn_ner.label=[]", "zh_attn_ner.labels."),
        ("training.dropout=1.5", "training.dropout must be a number from 0 to 0.99: got 1.5"),
        ("training.dropout=NaN", "from 0 to 0.99"),
        ("training.dropout", "from 0 to 0.99"),
        ("training.max_steps=abc", "must be a whole number of 0 or more: got 'abc'"),
        ("training.max_steps=2.5", "must be a whole number"),
        ("training.max_steps=null", "max_steps"),
        ("system.seed=-1", "from 0 to 4294967295"),
        ("training.batcher.size=0", "of 1 or more"),
        ("training.optimizer.use_averages=maybe", "use_averages"),
        ("training.frozen_components=ner", "frozen_components"),
        ("training.dev_corpus=corpora.def", "corpora.def"),
        ('components.zh_attn_ner.entity_patterns=["("]', "unterminated"),
        ("initialize.after_init.evaluations=0", "of 1 or more"),
        ("corpora.train.names_rate=2", "from 0 to 1"),
        ("components.zh_attn_ner.threshold=2", "from 0 to 1"),
        (f"{MODEL}.window=wide", "window"),
        (f"{MODEL}.encoder.hidden=-8", "of 1 or more"),
        (f"{MODEL}.encoder.@architectures=absent", "absent"),
    ],
)
def test_a_wrong_override_is_refused(override, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        load(override)


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_takes_the_keys_that_it_leaves_at_a_default(config):
    overrides = "corpora.dev.limit=9 corpora.train.names=null training.optimizer.eps=0.001"
    overrides += " components.zh_attn_ner.max_core_entities=2 training.score_weights.ents_r=1.0"
    overrides += ' initialize.components.zh_attn_ner.labels=["PER"]'
    overrides += " components.transformer.model.layers=2" * (config.stem == "bert")
    assert load(overrides, config)["corpora"]["dev"]["limit"] == 9


def test_an_override_may_name_another_function_or_a_number_in_its_place():
    segmenter = f"{MODEL}.segmenter.@misc=zh_attn_ner.Pkuseg.v1 {MODEL}.segmenter.modle=x"
    with pytest.raises(SetupError, match=rf"nearest is {MODEL}.segmenter.model\."):
        load(segmenter)
    assert load("training.optimizer.learn_rate=0.01")["training"]["optimizer"]["learn_rate"] == 0.01


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("patiense = 9", "nearest is training.patience"),
        ("patience = -1", "of 0 or more"),
        ("patience = ${paths.absent}", "paths.absent"),
        ("patience", "Cannot read"),
        ("patience = 0\npatience = 1", "already exists"),
    ],
)
def test_a_mistake_in_the_file_is_refused(line, message, tmp_path):
    config = tmp_path / "mine.cfg"
    config.write_text(DEFAULT.read_text("utf-8").replace("patience = 0", line), "utf-8")
    with pytest.raises(SetupError, match=message):
        load(config=config)

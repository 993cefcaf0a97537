"""The config of an extension: the base's pipeline, trained more gently than a new one."""

from fnmatch import fnmatchcase
from typing import Any

from spacy.language import Language
from spacy.util import dict_to_dot, set_dot_to_object
from thinc.api import Config

from spacy_zh_attn_ner.util.errors import SetupError

PEAK = "training.optimizer.learn_rate.peak"
#: What a config's settings are multiplied by. Weight decay would wear away what the base knows.
FACTORS = {PEAK: 0.125, "training.optimizer.L2": 0.0}
# What only a new model reads, as its training starts.
_VECTORS = ("paths.vectors", "paths.char_vectors")
_STARTING_PATHS = (*_VECTORS, "paths.weights", "paths.gazetteer", "paths.encoder")
_FIXED = (*_STARTING_PATHS, "paths.extend", "components.*.model.*", "initialize.components.*")


def extension_config(recipe: Config, base: Language) -> Config:
    """The pipeline of `base`, with the corpora and the training of `recipe`."""
    config, own = recipe.copy(), base.config.copy()
    for section in ("nlp", "components"):
        config[section] = own[section]
    config["vars"] = config.get("vars", {}) | own.get("vars", {})
    config["paths"] = _paths(config, own) | {"extend": str(base.path)}
    config["initialize"] = {"after_init": config.get("initialize", {}).get("after_init")}
    trained = trained_components(base)
    config["training"]["frozen_components"] = [n for n in base.pipe_names if n not in trained]
    config["training"]["annotating_components"] = []
    for key, value in _gentler(config, own).items():
        set_dot_to_object(config, key, value)
    return config


def extension_overrides(overrides: dict[str, Any]) -> dict[str, Any]:
    """The overrides without the vectors, which a corpus may name. The base keeps its own."""
    kept = {key: value for key, value in overrides.items() if key not in _VECTORS}
    for key in kept:
        if any(fnmatchcase(key, pattern) for pattern in _FIXED):
            raise SetupError(f"{key} cannot be changed in a model that is trained already.")
    return kept


def trained_components(nlp: Language) -> list[str]:
    """The name of the recognizer, after that of the transformer that it listens to."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    names = [name for name, factory in factories.items() if factory == "zh_attn_ner"]
    if len(names) != 1:
        raise SetupError(f"{nlp.path} has {len(names)} zh_attn_ner components, and must have one.")
    pipes: dict[str, Any] = dict(nlp.pipeline)
    heard = [n for n in pipes if names[0] in getattr(pipes[n], "listening_components", ())]
    return heard + names


def _paths(config: Config, base: Config) -> dict[str, Any]:
    """The config's paths, and those of the base that its pipeline refers to."""
    pipeline = repr([base["nlp"], base["components"]])
    used = {key: value for key, value in base["paths"].items() if f"paths.{key}" in pipeline}
    own = config.get("paths", {}).items()
    return {key: value for key, value in own if f"paths.{key}" not in _STARTING_PATHS} | used


def _gentler(config: Config, base: Config) -> dict[str, float]:
    values = dict_to_dot(config.interpolate())
    changed = {key: factor * values[key] for key, factor in FACTORS.items() if key in values}
    if PEAK in changed:  # A transformer stands no higher rate than it was trained with.
        changed[PEAK] = min(changed[PEAK], dict_to_dot(base.interpolate()).get(PEAK, 1))
    return changed

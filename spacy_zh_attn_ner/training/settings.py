"""The names that a config's settings may have, and the ranges of their numbers."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from inspect import signature
from math import inf
from typing import Any

from spacy.language import Language
from spacy.util import dict_to_dot, registry

from spacy_zh_attn_ner.evaluation.scorer import TITLES
from spacy_zh_attn_ner.util.errors import SetupError

type Section = dict[str, Any]

# The numbers that nothing checks before it uses them. A float as the lower end allows fractions.
RANGES: dict[str, tuple[float, float]] = {
    "*.seed": (0, 2**32 - 1),
    "nlp.batch_size": (1, inf),
    "components.*.transition_rate": (0.0, inf),
    "components.*.encoder.hidden": (1, inf),
    "components.*.encoder.heads": (0, inf),
    "components.*.encoder.*width": (1, inf),
    "corpora.*.limit": (0, inf),
    "corpora.*.max_length": (0, inf),
    "training.dropout": (0.0, 0.99),
    "training.patience": (0, inf),
    "training.max_steps": (0, inf),
    "training.max_epochs": (-1, inf),
    "training.eval_frequency": (0, inf),
    "training.accumulate_gradient": (1, inf),
    "training.batcher.size": (1, inf),
    "training.batcher.tolerance": (0.0, inf),
    "training.optimizer.L2": (0.0, inf),
    "training.optimizer.grad_clip": (0.0, inf),
    "training.optimizer.beta?": (0.0, 1),
    "training.optimizer.learn_rate": (0.0, 1),
    "training.optimizer.learn_rate.peak": (0.0, 1),
    "training.optimizer.learn_rate.warmup": (0.0, 1),
    "training.optimizer.learn_rate.floor": (0.0, 1),
    "initialize.after_init.scale": (0.0, inf),
    "initialize.after_init.min_steps": (1, inf),
    "initialize.after_init.evaluations": (1, inf),
    "initialize.after_init.long_run": (1, inf),
}
# spaCy fixes the keys of these sections, and drops any other in silence.
_FIXED_SECTIONS = ("nlp", "training", "initialize")


def known_keys(written: Section, overridden: Section) -> set[str]:
    """The keys of a config file, with those that it leaves at their defaults.

    overridden: the config after its overrides, which may name other functions
    """
    blank = Language()
    known = (_keys(written) - fixed_keys(written)) | _keys(blank.config)
    known |= {f"training.score_weights.{score}" for score in TITLES}
    for prefix, section in _sections(overridden):
        known |= {prefix + name for name in _parameters(section, blank)}
    return known


def fixed_keys(config: Section) -> set[str]:
    return {f"{name}.{key}" for name in _FIXED_SECTIONS for key in config.get(name, ())}


def initialize_keys(nlp: Language) -> set[str]:
    """The keys that the pipeline's components take under [initialize.components]."""
    return {
        f"initialize.components.{name}.{key}"
        for name, pipe in nlp.components
        if hasattr(pipe, "initialize")
        for key in signature(pipe.initialize).parameters
    }


def require_known(keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            # The right name in the wrong section is nearer than its letters say.
            namesakes = [each for each in known if each.endswith(f".{key.rpartition('.')[2]}")]
            nearest = get_close_matches(key, known, 1, 0.85)
            nearest = nearest or get_close_matches(key, namesakes or known, 1, 0)
            raise SetupError(f"There is no setting {key}. The nearest is {nearest[0]}.")


def require_ranges(config: Section) -> None:
    for key, value in dict_to_dot(config).items():
        for pattern, (low, high) in RANGES.items():
            if fnmatchcase(key, pattern) and value is not None:
                _require_range(key, value, low, high)


def _require_range(key: str, value: Any, low: float, high: float) -> None:
    if type(value) not in (int, type(low)) or not low <= value <= high:
        kind = "a whole number" if isinstance(low, int) else "a number"
        limits = f"of {low:g} or more" if high == inf else f"from {low:g} to {high}"
        raise SetupError(f"{key} must be {kind} {limits}: got {value!r}.")


def _sections(section: Section, prefix: str = "") -> Iterator[tuple[str, Section]]:
    yield prefix, section
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _sections(value, f"{prefix}{key}.")


def _keys(config: Section) -> set[str]:
    return {prefix + key for prefix, section in _sections(config) if prefix for key in section}


def _parameters(section: Section, blank: Language) -> set[str]:
    """The keys that the section's registered function or factory takes, if it has one."""
    if registry.is_promise(section):
        kind, name = registry.get_constructor(section)
        return {f"@{kind}", *signature(registry.get(kind, name)).parameters}
    if factory := blank.factories.get(section.get("factory", "")):
        return signature(factory).parameters.keys() - {"nlp", "name"}
    return set()

"""Loads a training config with its overrides, and refuses a wrong one before any work."""

from collections.abc import Iterator
from configparser import Error as ParserError
from contextlib import contextmanager
from pathlib import Path
from re import PatternError
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaInit, ConfigSchemaTraining
from spacy.util import load_config_from_str, load_model_from_config, registry, resolve_dot_names
from thinc.api import Config, ConfigValidationError

from spacy_zh_attn_ner.training import settings
from spacy_zh_attn_ner.training.extension_config import extension_config, extension_overrides
from spacy_zh_attn_ner.util.errors import SetupError, UserError

# The commands set these themselves, whether or not the config uses them.
_OWN_KEYS = {"paths.train", "paths.dev", "paths.vectors", "system.seed"}


def read_config(path: Path) -> Config:
    """The config as it is written."""
    if not path.is_file():
        beside = ", ".join(sorted(each.name for each in path.parent.glob("*.cfg")))
        raise SetupError(f"There is no config {path}. Its folder has: {beside or 'none'}.")
    with explaining(f"Cannot read {path}"):
        return load_config_from_str(path.read_text("utf-8-sig"))


def load_config(path: Path, overrides: dict[str, Any], base: Language | None = None) -> Config:
    """The config with its overrides. Every key and value has been checked.

    base: a trained pipeline to extend, which takes the place of the config's own
    """
    written = read_config(path)
    if base:
        with explaining(f"Cannot extend {base.path} with {path}"):
            written, overrides = extension_config(written, base), extension_overrides(overrides)
    config = _override(written, overrides)
    with explaining(f"Cannot train with {path}"):
        known = settings.known_keys(written, config) | _OWN_KEYS
        # Only a built component can say what its `initialize` takes.
        late = [key for key in overrides if key.startswith("initialize.components.")]
        early = [key for key in overrides if key not in late]
        settings.require_known([*early, *sorted(settings.fixed_keys(written))], known)
        settings.require_ranges(config.interpolate())
        nlp = load_model_from_config(config, auto_fill=True)
        settings.require_known(late, known | settings.initialize_keys(nlp))
        filled = nlp.config.interpolate()
        training = registry.resolve(filled["training"], schema=ConfigSchemaTraining)
        resolve_dot_names(filled, [training["train_corpus"], training["dev_corpus"]])
        registry.resolve(filled["initialize"], schema=ConfigSchemaInit)
    return config


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Turns what spaCy and the builders raise of a wrong setting into a `SetupError`."""
    try:
        yield
    except UserError:
        raise
    except ConfigValidationError as error:
        cause = error.from_error(error, show_config=False).text.strip()
        raise SetupError(f"{failure}: {cause}") from None
    except (ValueError, ImportError, ParserError, PatternError) as error:
        raise SetupError(f"{failure}: {error}") from None


def _override(written: Config, overrides: dict[str, Any]) -> Config:
    config = written.copy()
    for key, value in overrides.items():
        *names, last = key.split(".")
        section = config
        for name in names:
            if not isinstance(section.get(name), dict):
                section[name] = {}
            section = section[name]
        section[last] = value
    if type(dropout := config.get("training", {}).get("dropout")) is int:
        config["training"]["dropout"] = float(dropout)  # spaCy would take a 0 for a schedule.
    return config

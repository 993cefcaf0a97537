"""The errors that a user can mend, and the checks of settings that raise them."""

import sys
from importlib.util import find_spec

_EXCERPT_LENGTH = 60


class UserError(ValueError):
    """An error that commands print without a traceback. spaCy would reword an OSError."""


class InputError(UserError):
    """An input file is missing, damaged or in another format."""


class OutputError(UserError):
    """The output cannot be written where or how it was asked for."""


class CorpusError(UserError):
    """A labelled corpus cannot be converted."""


class SetupError(UserError):
    """Vectors, a model or an extra cannot be loaded, or do not suit each other."""


class RowError(ValueError):
    """One row of a file cannot be used. Readers report it and go on."""

    def __init__(self, cause: str, shown: str = "") -> None:
        super().__init__(cause)
        self.shown = shown


class MissingColumnError(RowError):
    """A whole table cannot be used, as its header lacks a column."""


def excerpt(value: object) -> str:
    """The start of the value's `repr`, for a message."""
    shown = repr(value)
    return shown if len(shown) <= _EXCERPT_LENGTH else f"{shown[:_EXCERPT_LENGTH]}..."


def is_off(setting: str | None) -> bool:
    """Whether the setting is "none", which turns a path off on the command line."""
    return setting is not None and setting.lower() == "none"


def require_range(low: float, high: float, **settings: float) -> None:
    for name, value in settings.items():
        if not low <= value <= high:
            raise ValueError(f"{name} must be from {low} to {high}: got {value}")


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is not None:
        return
    if extra == "ray" and sys.version_info >= (3, 15):
        raise SetupError(
            "This needs Ray, which has no build for Python 3.15 yet. "
            "Use Python 3.14, or --n-process for the cores of one machine."
        )
    raise SetupError(
        f"This needs {module.replace('_', '-')}, which is not installed. Install the extra: "
        f'pip install "spacy-zh-attn-ner[{extra}]", or ".[{extra}]" in a checkout.'
    )

"""Checks of the user's settings, and the errors that are theirs to mend."""

from importlib.util import find_spec


class SetupError(ValueError):
    """Vectors, a pretrained model or an extra cannot be had. spaCy would reword an OSError."""


def is_off(setting: str | None) -> bool:
    """Whether it says "none", as a user turns a path off on the command line."""
    return setting is not None and setting.lower() == "none"


def require_range(low: float, high: float, **settings: float) -> None:
    for name, value in settings.items():
        if not low <= value <= high:
            raise ValueError(f"{name} must be from {low} to {high}: got {value}")


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise SetupError(
            f"This needs {module.replace('_', '-')}, which is not installed. Install the extra: "
            f'pip install "spacy-zh-attn-ner[{extra}]", or ".[{extra}]" in a checkout.'
        )


def require_format(what: str, version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(
            f"{what} was saved in format {version}, and this spacy-zh-attn-ner reads formats up "
            f"to {newest}. Upgrade the package."
        )

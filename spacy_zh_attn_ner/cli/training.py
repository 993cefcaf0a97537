"""Builds the config overrides for the commands that train."""

from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.cli._util import parse_config_overrides

from spacy_zh_attn_ner.cli.errors import fail

Overrides = Annotated[list[str] | None, typer.Argument(help="Of the config, as in a.b=1 c.d=2")]


def settings_of(
    corpus: Path, vectors: str | None, seed: int, overrides: list[str] | None
) -> dict[str, Any]:
    """The config overrides for `spacy train`. `corpus` holds train.spacy and dev.spacy."""
    settings: dict[str, Any] = {f"paths.{s}": str(corpus / f"{s}.spacy") for s in ("train", "dev")}
    settings |= {"system.seed": seed} | ({"paths.vectors": vectors} if vectors else {})
    return settings | parse_config_overrides(_as_options(overrides or []))


def _as_options(words: list[str]) -> list[str]:
    """Spells overrides as `spacy train` does. `spacy project run` refuses or strips dashes."""
    options: list[str] = []
    for word in words:
        is_name = len(options) % 2 == 0
        if is_name and "." not in word.partition("=")[0]:
            fail(f"{word} is no option, and no config setting such as training.dropout=0.2.")
        options += f"--{word.removeprefix('--')}".split("=", 1) if is_name else [word]
    return options

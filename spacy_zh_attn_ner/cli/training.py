"""Reads the options that the commands that train have in common."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.cli._util import parse_config_overrides
from spacy.language import Language

from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.training.output import OutputFolder

Overrides = Annotated[list[str] | None, typer.Argument(help="Of the config, as in a.b=1 c.d=2")]
Extend = Annotated[
    str, typer.Option(metavar="MODEL", help="A trained model to go on from: its folder or name.")
]
LabelMap = Annotated[str, typer.Option(help="New names for its labels, as in 人名=PER,地名=LOC.")]


def settings_of(
    corpus: Path, vectors: str | None, seed: int, overrides: list[str] | None
) -> dict[str, Any]:
    """The config overrides for `spacy train`. `corpus` holds train.spacy and dev.spacy."""
    settings: dict[str, Any] = {f"paths.{s}": str(corpus / f"{s}.spacy") for s in ("train", "dev")}
    settings |= {"system.seed": seed} | ({"paths.vectors": vectors} if vectors else {})
    return settings | parse_config_overrides(_as_options(overrides or []))


def load_base(extend: str, output: Path) -> Language | None:
    """The model that a run into `output` goes on from, if there is one."""
    if not extend:
        return None
    base = PipelineOptions(extend).load()
    OutputFolder(output).require_apart(base.path or Path(extend))
    return base


def parse_label_map(text: str) -> dict[str, str]:
    """The new name of each label, from pairs such as 人名=PER,地名=LOC."""
    names: dict[str, str] = {}
    for pair in filter(str.strip, re.split("[,，]", text)):
        old, *new = map(str.strip, pair.split("="))
        if len(new) != 1 or not (old and new[0]):
            fail(f"The label map takes pairs such as 人名=PER,地名=LOC: got {pair.strip()}.")
        if names.setdefault(old, new[0]) != new[0]:
            fail(f"The label map gives {old} two names.")
    return names


def _as_options(words: list[str]) -> list[str]:
    """Spells overrides as `spacy train` does. `spacy project run` refuses or strips dashes."""
    options: list[str] = []
    for word in words:
        is_name = len(options) % 2 == 0
        if is_name and "." not in word.partition("=")[0]:
            fail(f"{word} is no option, and no config setting such as training.dropout=0.2.")
        options += f"--{word.removeprefix('--')}".split("=", 1) if is_name else [word]
    return options

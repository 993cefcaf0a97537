from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.cli._util import parse_config_overrides
from spacy.cli.train import train

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import reporting
from spacy_zh_attn_ner.cli.project.table import converted_path, vectors_of
from spacy_zh_attn_ner.errors import SetupError


def fit(
    corpus: str,
    config: Path,
    output: Path,
    overrides: Annotated[list[str] | None, typer.Argument(help="As in a.b=1 c.d=2")] = None,
    vectors: str = "auto",
    seed: int = 0,
    gpu_id: int = -1,
) -> None:
    """Run `spacy train` on the corpus."""
    settings: dict[str, Any] = {
        "paths.train": str(converted_path(corpus, "train")),
        "paths.dev": str(converted_path(corpus, "dev")),
        "system.seed": seed,
    }
    if chosen := (vectors_of(corpus) if vectors == "auto" else vectors):
        settings["paths.vectors"] = chosen
    settings |= parse_config_overrides(_as_options(overrides or []))
    use_device(gpu_id)
    with reporting(SetupError):
        train(config, output, use_gpu=gpu_id, overrides=settings)


def _as_options(words: list[str]) -> list[str]:
    """Overrides as `spacy train` takes them. `spacy project run` refuses or strips their dashes."""
    options: list[str] = []
    for word in words:
        is_name = len(options) % 2 == 0
        options += f"--{word.removeprefix('--')}".split("=", 1) if is_name else [word]
    return options

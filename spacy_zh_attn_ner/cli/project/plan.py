"""The first step of each workflow, which prints its settings and refuses wrong ones."""

from pathlib import Path

import typer

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.cli.project.table import converted_folder, vectors_of
from spacy_zh_attn_ner.cli.training import (
    Extend,
    LabelMap,
    Overrides,
    load_base,
    parse_label_map,
    settings_of,
)
from spacy_zh_attn_ner.training.config import load_config
from spacy_zh_attn_ner.training.inputs import input_paths
from spacy_zh_attn_ner.training.output import OutputFolder


def plan(
    corpus: str,
    config: Path,
    output: Path,
    overrides: Overrides = None,
    format: str = "auto",
    vectors: str = "auto",
    seed: int = 0,
    gpu_id: int = -1,
    extend: Extend = "",
    label_map: LabelMap = "",
) -> None:
    """Print what the `train` workflow will do, and check that it can."""
    settings = settings_of(converted_folder(corpus), vectors_of(corpus, vectors), seed, overrides)
    print_plan(
        output,
        corpus=corpus,
        format=format,
        config=config,
        extend=extend or "none",
        label_map=label_map or "none",
        vectors="the model's own" if extend else settings.get("paths.vectors", vectors),
        seed=seed,
        gpu_id=gpu_id,
        overrides=" ".join(overrides or ["none"]),
    )
    use_device(gpu_id)
    parse_label_map(label_map)
    with report_errors():
        checked = load_config(config, settings, load_base(extend, output))
        OutputFolder(output).require_outside(input_paths(checked).values())
        require_idle(output)


def print_plan(output: Path, **variables: object) -> None:
    """Shows a variable that was misspelt, and that weasel so left at its default."""
    typer.echo(f"This run will train {output / 'model-best'} with:")
    for name, value in variables.items():
        typer.echo(f"  {name:<12}{value}")


def require_idle(output: Path) -> None:
    """Refuses a second run now, before it converts the corpus that the first is reading."""
    if output.exists():
        with OutputFolder(output).lock():
            pass

"""Reads and checks labelled data for `report` and the workflow's `evaluate` step."""

from pathlib import Path
from typing import Any

import typer
from spacy.language import Language
from spacy.training import Example

from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.evaluation.sample_size import size_warning
from spacy_zh_attn_ner.evaluation.scorer import TITLES
from spacy_zh_attn_ner.training.corpus import make_corpus


def read_examples(nlp: Language, data: Path) -> list[Example]:
    if not (data.is_dir() or (data.is_file() and data.suffix == ".spacy")):
        fail(f"{data} is not a .spacy file. Make one with the convert command.")
    with report_errors(ValueError):
        return list(make_corpus(data)(nlp))


def require_scores(scores: dict[str, Any], data: Path) -> None:
    if all(scores.get(key) is None for key in TITLES):
        fail(f"There is nothing to score: {data} has no annotated entities.")


def warn_if_too_small(scores: dict[str, Any], data: Path) -> None:
    """Prints the report's warning. The scores must have been asked for with `intervals`."""
    if warning := size_warning(scores):
        typer.echo(f"Warning about {data}: {warning}", err=True)

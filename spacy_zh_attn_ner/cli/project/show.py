"""The workflow's `show` step, which prints a few of a model's predictions."""

from itertools import islice
from pathlib import Path
from textwrap import indent

import spacy
import typer
from spacy.tokens import DocBin

from spacy_zh_attn_ner.cli.project.usage import usage

EXAMPLES = 4
LONGEST_EXAMPLE = 60


def show(model: Path, data: Path) -> None:
    """Print what the model finds in a few texts, and how to load it."""
    nlp = spacy.load(model)
    texts = (doc.text[:LONGEST_EXAMPLE] for doc in DocBin().from_disk(data).get_docs(nlp.vocab))
    for doc in islice((doc for doc in nlp.pipe(texts, batch_size=32) if doc.ents), EXAMPLES):
        typer.echo(doc.text)
        for ent in doc.ents:
            typer.echo(
                f"    {ent._.confidence:.2f}  {ent.label_:<8} {ent.text}  {ent._.sentiment or ''}"
            )
    typer.echo(f"\nUse the model:\n\n{indent(usage(model.as_posix(), nlp.meta), '    ')}")

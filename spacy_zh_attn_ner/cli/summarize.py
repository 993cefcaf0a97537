"""The command `summarize ANNOTATED OUT`, which counts who is talked about, and how."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from spacy_zh_attn_ner.annotate import summary
from spacy_zh_attn_ner.cli.errors import report_errors


def summarize(
    source: Annotated[Path, Argument(metavar="ANNOTATED", help="What `annotate` wrote.")],
    target: Annotated[Path, Argument(metavar="OUT", help="An .html, .xlsx or .csv file.")],
    by: Annotated[str | None, Option(metavar="FIELD", help="Split by a column, or by day.")] = None,
    label: Annotated[list[str] | None, Option(help="Keep only this one. Repeat for more.")] = None,
) -> None:
    """Count each entity's mentions and their sentiment, as a chart or a table."""
    with report_errors():
        typer.echo(summary.summarize(source, target, by, label or ()), err=True)

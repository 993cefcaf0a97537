"""The command `convert IN OUT --format F`, which turns labelled files into a `.spacy` corpus."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_zh_attn_ner import corpus
from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.corpus.ends import Ends
from spacy_zh_attn_ner.corpus.readers import READERS


def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="The file, or a brat folder.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="The .spacy file to write.")],
    format: Annotated[str, typer.Option(help=f"One of {', '.join(READERS)}.")],
    encoding: Annotated[str | None, typer.Option(help="Detected unless given.")] = None,
    ends: Annotated[
        Ends, typer.Option(case_sensitive=False, help="Whether JSON spans' ends are exclusive.")
    ] = Ends.AUTO,
    flat: Annotated[bool, typer.Option("--flat", help="Drop entities inside others.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if anything would be repaired or dropped.")
    ] = False,
) -> None:
    """Convert annotated text to a .spacy corpus, and say what was repaired or dropped."""
    with report_errors():
        report = corpus.convert(
            source, target, format, encoding=encoding, ends=ends, flat=flat, strict=strict
        )
        typer.echo(report)

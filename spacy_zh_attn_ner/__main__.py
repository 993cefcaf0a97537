"""The command line: `python -m spacy_zh_attn_ner COMMAND`."""

import io
import sys

import typer

from spacy_zh_attn_ner.cli import project
from spacy_zh_attn_ner.cli.annotate import annotate
from spacy_zh_attn_ner.cli.convert import convert
from spacy_zh_attn_ner.cli.distill import distill
from spacy_zh_attn_ner.cli.new import new
from spacy_zh_attn_ner.cli.report import report
from spacy_zh_attn_ner.cli.train import train

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(new)
app.command()(convert)
app.command()(annotate)
app.command()(report)
app.command(context_settings={"ignore_unknown_options": True})(train)
app.command(context_settings={"ignore_unknown_options": True})(distill)
app.add_typer(project.app, name="project")


@app.callback()
def main() -> None:
    """Chinese named-entity recognition for spaCy."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show Chinese must not fail a command that has done its work.
        sys.stdout.reconfigure(errors="backslashreplace")


if __name__ == "__main__":
    app()

"""The steps that project.yml runs. It has no conditionals, so they read its table of corpora."""

import typer

from spacy_zh_attn_ner.cli.project.convert import convert
from spacy_zh_attn_ner.cli.project.distill import distill
from spacy_zh_attn_ner.cli.project.evaluate import evaluate
from spacy_zh_attn_ner.cli.project.fetch import fetch
from spacy_zh_attn_ner.cli.project.fit import fit
from spacy_zh_attn_ner.cli.project.package import package
from spacy_zh_attn_ner.cli.project.show import show

app = typer.Typer(no_args_is_help=True, help="The steps behind `spacy project run`.")
app.command()(fetch)
app.command()(convert)
app.command(context_settings={"ignore_unknown_options": True})(fit)
app.command(context_settings={"ignore_unknown_options": True})(distill)
app.command()(evaluate)
app.command()(show)
app.command()(package)

"""The steps that project.yml runs. It has no conditionals, so they read its table of corpora."""

import typer

from spacy_zh_attn_ner.cli.project.convert import convert
from spacy_zh_attn_ner.cli.project.distill import distill
from spacy_zh_attn_ner.cli.project.evaluate import evaluate
from spacy_zh_attn_ner.cli.project.fetch import fetch
from spacy_zh_attn_ner.cli.project.fit import fit
from spacy_zh_attn_ner.cli.project.package import package
from spacy_zh_attn_ner.cli.project.plan import plan
from spacy_zh_attn_ner.cli.project.quoting import UnquotingGroup
from spacy_zh_attn_ner.cli.project.show import show
from spacy_zh_attn_ner.cli.report import report

_WITH_OVERRIDES = {"ignore_unknown_options": True}

app = typer.Typer(
    cls=UnquotingGroup, no_args_is_help=True, help="The steps behind `spacy project run`."
)
app.command(context_settings=_WITH_OVERRIDES)(plan)
app.command()(fetch)
app.command()(convert)
app.command(context_settings=_WITH_OVERRIDES)(fit)
app.command(context_settings=_WITH_OVERRIDES)(distill)
app.command()(evaluate)
app.command()(report)
app.command()(show)
app.command()(package)

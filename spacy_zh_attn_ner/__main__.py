"""The command line: `python -m spacy_zh_attn_ner COMMAND`."""

import gc
import io
import sys
from importlib import import_module

import typer

# Each is the function of that name, in the module of that name.
COMMANDS = "new", "convert", "annotate", "summarize", "serve", "report", "train", "distill"
# These take config overrides.
_OPEN_ENDED = "train", "distill"


def main() -> None:
    """Chinese named-entity recognition for spaCy."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show Chinese must not fail a command that has done its work.
        sys.stdout.reconfigure(errors="backslashreplace")


def make_app(asked: str | None = None) -> typer.Typer:
    """The command line. It imports only the command `asked` for, as torch is slow to load."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(main)
    for name in [asked] if asked in COMMANDS else COMMANDS:
        command = getattr(import_module(f"spacy_zh_attn_ner.cli.{name}"), name)
        app.command(context_settings={"ignore_unknown_options": name in _OPEN_ENDED})(command)
    if asked not in COMMANDS:
        app.add_typer(import_module("spacy_zh_attn_ner.cli.project").app, name="project")
    return app


if __name__ == "__main__":
    gc.freeze()  # spaCy and torch are loaded, and each collection would go through all of them.
    make_app(*sys.argv[1:2])()
else:
    app = make_app()

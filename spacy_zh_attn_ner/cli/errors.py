"""Ends a failed command with a message and exit status 1."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from spacy_zh_attn_ner.util.errors import UserError


def fail(message: object) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def report_errors(*others: type[Exception]) -> Iterator[None]:
    """Ends the command with the message, and no traceback, of an error that a user can mend."""
    expected: tuple[type[Exception], ...] = UserError, OSError, *others
    try:
        yield
    except expected as error:
        fail(error)

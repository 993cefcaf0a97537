"""How a command fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer


def fail(message: object) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def reporting(*expected: type[Exception]) -> Iterator[None]:
    """These errors are the user's to mend, so they get their message and no traceback."""
    try:
        yield
    except expected as error:
        fail(error)

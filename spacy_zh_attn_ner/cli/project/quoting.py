"""Removes the quotes that weasel leaves in a command on Windows."""

import re
from typing import Any

from typer.core import TyperGroup

# A quoted word, or the quoted value of an override. No argument can hold a NUL.
_QUOTED = re.compile(r"(?<![^\0=])'([^']*)'(?![^\0])")


class UnquotingGroup(TyperGroup):
    """Commands that get the same arguments from project.yml on every system."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args and unquote(args))


def unquote(words: list[str]) -> list[str]:
    """Also joins a value such as that of paths.gazetteer='my names.tsv', which Windows splits."""
    return _QUOTED.sub(lambda match: match[1].replace("\0", " "), "\0".join(words)).split("\0")

"""Chooses the files to read in a folder of texts, and says why it passes over the others."""

from collections import defaultdict
from collections.abc import Collection, Hashable
from pathlib import Path
from typing import NamedTuple

from spacy_zh_attn_ner.files.compression import content_suffix
from spacy_zh_attn_ner.files.folders import identity, is_hidden, walk
from spacy_zh_attn_ner.files.source import PIPE
from spacy_zh_attn_ner.util.errors import InputError


class Listing(NamedTuple):
    """The files to read, in order of path, and the others under the reason to pass them over."""

    files: list[Path]
    passed_over: dict[str, list[Path]]


def list_files(source: Path, suffixes: Collection[str]) -> Listing:
    if source == PIPE or not source.is_dir():
        return Listing([source], {})
    files: dict[Hashable, Path] = {}
    passed_over = defaultdict(list)
    # Links come last, so that a file goes by its own name.
    for path in sorted(walk(source), key=lambda path: (path.is_symlink(), path)):
        if is_hidden(path):
            passed_over["hidden"].append(path)
        elif not path.is_file():
            passed_over["a broken link, or no ordinary file"].append(path)
        elif content_suffix(path) not in suffixes:
            passed_over[f"the suffix is none of {', '.join(suffixes)}"].append(path)
        elif files.setdefault(identity(path), path) is not path:
            passed_over["a link to a file that is read already"].append(path)
    if not files:
        raise InputError(f"{source} holds no file that ends in {', '.join(suffixes)}.")
    return Listing(sorted(files.values()), passed_over)

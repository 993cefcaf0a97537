"""Chooses the files to read in a folder of texts, and says why it passes over the others."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from spacy_zh_attn_ner.files.compression import content_suffix
from spacy_zh_attn_ner.files.folders import distinct, is_hidden, walk
from spacy_zh_attn_ner.files.source import PIPE
from spacy_zh_attn_ner.util.errors import InputError


class Listing(NamedTuple):
    """The files to read, in order of path, and the others under the reason to pass them over."""

    files: list[Path]
    passed_over: dict[str, list[Path]]


def list_files(source: Path, suffixes: Collection[str]) -> Listing:
    if source == PIPE or not source.is_dir():
        return Listing([source], {})
    texts = []
    passed_over = defaultdict(list)
    for path in sorted(walk(source)):
        if is_hidden(path) or path.name.startswith("~$"):  # Excel's lock on an open file.
            passed_over["hidden"].append(path)
        elif not path.is_file():
            passed_over["a broken link, or no ordinary file"].append(path)
        elif content_suffix(path) not in suffixes:
            passed_over[f"the suffix is none of {', '.join(suffixes)}"].append(path)
        else:
            texts.append(path)
    if not (files := distinct(texts)):
        raise InputError(f"{source} holds no file that ends in {', '.join(suffixes)}.")
    if links := sorted({*texts} - {*files}):
        passed_over["a link to a file that is read already"] = links
    return Listing(files, passed_over)

"""Finds the files that a training reads, and tells whether they have changed."""

import hashlib
from pathlib import Path

from spacy.util import dict_to_dot
from thinc.api import Config

from spacy_zh_attn_ner import READY, READY_NAME
from spacy_zh_attn_ner.files.checksums import digest


def input_paths(config: Config) -> dict[str, Path]:
    """The settings that name a file or folder that is there, such as a split or the gazetteer."""
    paths = {
        key: READY if value == READY_NAME else Path(value)
        for key, value in dict_to_dot(config.interpolate()).items()
        if not key.startswith(("nlp.", "training.")) and isinstance(value, str) and value
    }
    return {key: path for key, path in paths.items() if path.exists()}


def fingerprint(config: Config) -> str:
    """A checksum of the settings, in which a path stands for its contents."""
    paths = input_paths(config)
    contents = {path: checksum(path) for path in set(paths.values())}
    values = dict_to_dot(config.interpolate()) | {key: contents[paths[key]] for key in paths}
    return hashlib.sha256(repr(sorted(values.items())).encode()).hexdigest()


def checksum(path: Path) -> str:
    """A checksum of a file, or of a folder's files with their names."""
    files = [each for each in (path, *sorted(path.rglob("*"))) if each.is_file()]
    names = [each.relative_to(path).as_posix() for each in files]
    return hashlib.sha256(digest(files) + repr(names).encode()).hexdigest()

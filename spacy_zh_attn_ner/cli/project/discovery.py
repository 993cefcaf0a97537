"""Works out which split each of a user's files belongs to."""

import re
from pathlib import Path

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.files.folders import distinct

_SPLIT_BY_WORD = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLIT_BY_WORD |= dict.fromkeys(["dev", "val", "valid", "validation", "eval"], "dev")
_SPLIT_BY_WORD |= {"训练": "train", "验证": "dev", "测试": "test"}
_NOT_DATA = re.compile(r"[._~]|readme|licen[cs]e", re.IGNORECASE)


def find_splits(folder: Path, format: str) -> list[tuple[str, Path]]:
    """Pairs each file with the split in its name. If no name has one, all go to train.

    The caller then holds out dev and test.
    """
    if folder.is_file():
        return [("train", folder)]
    paths = [path for path in sorted(folder.iterdir()) if not _NOT_DATA.match(path.name)]
    # brat's files are documents, so only a folder can be a split.
    if format.lower() == "brat" and not any(path.is_dir() and _splits_in(path) for path in paths):
        return [("train", folder)]
    if not paths:
        fail(f"{folder} is empty. Put your labelled files there.")
    named = {path: _splits_in(path) for path in paths}
    if len(paths) == 1 or not any(named.values()):
        return [("train", path) for path in distinct(paths)]
    if unclear := [path.name for path, splits in named.items() if len(splits) != 1]:
        fail(f"The name of {unclear[0]} in {folder} does not say if it is train, dev or test.")
    if {"train"} not in named.values():
        fail(f"No name in {folder} has the word train.")
    # A link to the file of another split is meant: some corpora test on their dev split.
    return [
        (split, path)
        for split in dict.fromkeys(split for [split] in named.values())
        for path in distinct(path for path in paths if split in named[path])
    ]


def matching_files(folder: Path, name: str) -> list[Path]:
    """The files that a name with a `*` matches, or else the one that it names."""
    return ("*" in name and distinct(folder.glob(name))) or [folder / name]


def _splits_in(path: Path) -> set[str]:
    words = re.findall("[a-z]+|训练|验证|测试", path.name.lower())
    return {_SPLIT_BY_WORD[word] for word in words if word in _SPLIT_BY_WORD}

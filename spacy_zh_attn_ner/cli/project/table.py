"""Looks up a corpus in the table of the working directory's project.yml."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import srsly

from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.splitting import HOLD_OUTS, Assigned
from spacy_zh_attn_ner.corpus.spool import Spool

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Asset:
    """A file to download, with its checksum."""

    path: Path
    url: str
    md5: str
    #: If set, the asset is an archive, and the MD5 is that of the files in this folder of it.
    folder: str | None = None


@dataclass(frozen=True)
class CorpusEntry:
    """One corpus of project.yml: its files, their format and how to split them."""

    format: str
    #: The raw file or folder of each split, in the archive if there is one. Without these, the
    #: names of the files tell.
    files: dict[str, str] = field(default_factory=dict)
    assets: list[Asset] = field(default_factory=list)
    archive: str | None = None
    #: Makes more splits out of the training texts.
    hold_out: Callable[[Spool], Assigned] | None = None
    cut_labels_at: str | None = None
    #: Whether to drop the entities inside others.
    flat: bool = False
    #: Whether to join lines that were wrapped at a fixed width.
    unwrap: bool = False
    ends: str = "auto"
    encoding: str = "auto"
    vectors: str | None = None
    #: How to come by the files, if they cannot be downloaded.
    obtain: str | None = None


@dataclass(frozen=True)
class Part:
    """A corpus within a `Mix`, and how its training texts are used."""

    corpus: str
    #: If false, its spans teach their sentiment alone, and the rest of its text nothing.
    labels: bool = True
    #: The sentiment that some of its training entities are taken to have: {class: one in N}.
    assume: dict[str, int] = field(default_factory=dict)
    #: How many times its training texts are read in each pass.
    repeat: int = 1

    def __post_init__(self) -> None:
        if not all(isinstance(n, int) and n > 0 for n in (self.repeat, *self.assume.values())):
            raise TypeError("repeat and assume take whole numbers from 1")


@dataclass(frozen=True)
class Mix:
    """Several corpora as one."""

    parts: list[Part]
    vectors: str | None = None


def look_up(corpus: str, format: str = "auto") -> CorpusEntry | Mix:
    """Finds a corpus in project.yml. With a `format`, it need not be in the table."""
    project, folder = _read_project(), Path("assets", corpus)
    if Path(corpus).anchor or ".." in folder.parts:
        fail("A workflow takes a corpus by name. For a path, use the train command's --corpus.")
    entry = project["corpora"].get(corpus, {}) | ({} if format == "auto" else {"format": format})
    if not entry:
        fail(
            f"project.yml has no corpus '{corpus}'. It has: {', '.join(project['corpora'])}. "
            f"For files of your own in {folder}, name their format with --vars.format "
            f"(or --format, in the train command): one of {', '.join(READERS)}."
        )
    assets = [each for each in project["assets"] if Path(each["dest"]).is_relative_to(folder)]
    try:
        if "parts" in entry:
            return Mix([Part(**part) for part in entry.pop("parts")], **entry)
        if "hold_out" in entry:
            entry["hold_out"] = _hold_out(**entry["hold_out"])
        return CorpusEntry(assets=list(map(_asset, assets)), **entry)
    except TypeError as error:
        fail(f"The corpus '{corpus}' in project.yml has a wrong or missing key: {error}.")


def vectors_of(corpus: str, asked: str) -> str | None:
    """The vectors asked for, or the corpus's own for "auto". None leaves it to the config."""
    entry = _read_project()["corpora"].get(corpus, {})
    return entry.get("vectors") if asked == "auto" else asked


def look_up_part(part: Part) -> CorpusEntry:
    entry = look_up(part.corpus)
    if isinstance(entry, Mix):
        fail(f"The corpus '{part.corpus}' has parts, so it cannot be a part of another.")
    return entry


def is_path(corpus: str) -> bool:
    """Whether this is a file or folder of the user's, and not the name of a corpus."""
    path = Path(corpus)
    if path.name != corpus:
        return True
    is_name = corpus in _read_project()["corpora"] or Path("assets", corpus).exists()
    return path.exists() and not is_name


def _read_project() -> Any:
    if not Path("project.yml").is_file():
        fail("There is no project.yml here. Start a project: python -m spacy_zh_attn_ner new DIR")
    with report_errors(ValueError):
        return srsly.read_yaml("project.yml")


def _hold_out(by: str, **settings: Any) -> Callable[[Spool], Assigned]:
    if by not in HOLD_OUTS:
        fail(f"project.yml cannot hold out by '{by}'. Choose from {', '.join(HOLD_OUTS)}.")
    signature(HOLD_OUTS[by]).bind([], **settings)  # fails now, not after the corpus is read
    return partial(HOLD_OUTS[by], **settings)


def _asset(fields: dict[str, Any]) -> Asset:
    check = fields.get("contents", fields)
    return Asset(Path(fields["dest"]), fields["url"], check["checksum"], check.get("folder"))


def converted_folder(corpus: str) -> Path:
    return Path("corpus", corpus)


def config_file(config: str) -> Path:
    """The file of a config that is given by its name or its path."""
    return Path(config) if config.endswith(".cfg") else Path("configs", f"{config}.cfg")

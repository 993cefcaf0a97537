"""What project.yml, in the working directory, says of one corpus."""

from dataclasses import dataclass
from pathlib import Path

import srsly

from spacy_zh_attn_ner.cli.errors import fail


@dataclass(frozen=True)
class Asset:
    path: Path
    url: str
    md5: str


@dataclass(frozen=True)
class CorpusEntry:
    format: str
    #: The raw file of each split.
    files: dict[str, Path]
    assets: list[Asset]
    vectors: str | None


def look_up(corpus: str) -> CorpusEntry:
    project = srsly.read_yaml("project.yml")
    if corpus not in project["corpora"]:
        fail(f"project.yml has no corpus '{corpus}'. It has: {', '.join(project['corpora'])}.")
    entry, folder = project["corpora"][corpus], Path("assets", corpus)
    return CorpusEntry(
        format=entry["format"],
        files={split: folder / name for split, name in entry["files"].items()},
        assets=[
            Asset(Path(asset["dest"]), asset["url"], asset["checksum"])
            for asset in project["assets"]
            if Path(asset["dest"]).is_relative_to(folder)
        ],
        vectors=entry.get("vectors"),
    )


def converted_path(corpus: str, split: str) -> Path:
    return Path("corpus", corpus, f"{split}.spacy")

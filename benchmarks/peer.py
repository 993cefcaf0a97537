"""spaCy's own `ner`, as every benchmark trains it."""

from typing import Any

from rows import RUNS

CONFIG = RUNS / "ner.cfg"


def write_config() -> None:
    """Writes what `spacy init config -l zh -p ner -o efficiency` does."""
    from spacy.cli.init_config import init_config

    RUNS.mkdir(parents=True, exist_ok=True)
    init_config(lang="zh", pipeline=["ner"], optimize="efficiency").to_disk(
        CONFIG, interpolate=False
    )


def corpus_paths(corpus: str) -> dict[str, Any]:
    """The config overrides that name a converted corpus."""
    return {f"paths.{split}": f"corpus/{corpus}/{split}.spacy" for split in ("train", "dev")}

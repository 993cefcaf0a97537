"""spaCy's own `ner`, as every benchmark trains it."""

from typing import Any

from rows import RUNS

CONFIG = RUNS / "ner.cfg"


def make_config() -> Any:
    """What `spacy init config -l zh -p ner -o efficiency` writes."""
    from spacy.cli.init_config import init_config

    return init_config(lang="zh", pipeline=["ner"], optimize="efficiency")


def write_config() -> None:
    RUNS.mkdir(parents=True, exist_ok=True)
    make_config().to_disk(CONFIG, interpolate=False)


def corpus_paths(corpus: str) -> dict[str, Any]:
    """The config overrides that name a converted corpus."""
    return {f"paths.{split}": f"corpus/{corpus}/{split}.spacy" for split in ("train", "dev")}

"""The command `train`, which runs the steps of the `train` workflow with ordinary options."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Annotated

from typer import Option

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.options import GpuId
from spacy_zh_attn_ner.cli.project.convert import convert
from spacy_zh_attn_ner.cli.project.evaluate import review
from spacy_zh_attn_ner.cli.project.fetch import fetch
from spacy_zh_attn_ner.cli.project.fit import fit
from spacy_zh_attn_ner.cli.project.plan import plan
from spacy_zh_attn_ner.cli.project.table import config_file, converted_folder, is_path
from spacy_zh_attn_ner.cli.training import Extend, LabelMap, Overrides


def train(
    overrides: Overrides = None,
    corpus: Annotated[str, Option(help="Its name, or its file or folder.")] = "sample",
    format: Annotated[str, Option(help="Of your own files, as `convert` names it.")] = "auto",
    ends: Annotated[str, Option(help="Of their spans: exclusive or inclusive.")] = "auto",
    encoding: Annotated[str, Option(help="Of your own files.")] = "auto",
    config: Annotated[str, Option(help="Its name in configs/, or its file.")] = "default",
    extend: Extend = "",
    label_map: LabelMap = "",
    name: Annotated[str | None, Option(help="Of the run. By default, CORPUS-CONFIG.")] = None,
    vectors: Annotated[str, Option(help="A pipeline with word vectors, or none.")] = "auto",
    seed: int = 0,
    gpu_id: GpuId = -1,
    force: Annotated[bool, Option("--force", help="Train even if nothing has changed.")] = False,
) -> None:
    """Fetch and convert a corpus, train a model on it and evaluate it. Run it in a project."""
    source = Path(corpus) if is_path(corpus) else None
    if source:
        if not source.exists():
            fail(f"There is no {source}.")
        corpus = _corpus_name(source)
    config_path = config_file(config)
    name = name or f"{corpus}-{config_path.stem}"
    output = Path("training", name)
    plan(corpus, config_path, output, overrides, format, vectors, seed, gpu_id, extend, label_map)
    if not source:
        fetch(corpus, format)
    convert(corpus, format, source, ends, encoding, extend, label_map)
    fit(corpus, config_path, output, overrides, vectors, seed, gpu_id, not force, extend)
    review(name, converted_folder(corpus), gpu_id)


def _corpus_name(source: Path) -> str:
    """Its name and a hash of its path, since many a dataset is called train.jsonl or data/."""
    path = source.resolve()
    return (
        f"{path.name if path.is_dir() else path.stem}-{sha256(os.fsencode(path)).hexdigest()[:8]}"
    )

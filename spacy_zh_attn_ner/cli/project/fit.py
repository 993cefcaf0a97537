"""The workflow's `fit` step, which trains a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.cli.project.table import converted_folder, vectors_of
from spacy_zh_attn_ner.cli.training import Extend, Overrides, load_base, settings_of
from spacy_zh_attn_ner.training.config import load_config
from spacy_zh_attn_ner.training.output import OutputFolder
from spacy_zh_attn_ner.training.run import train_model


def fit(
    corpus: str,
    config: Path,
    output: Path,
    overrides: Overrides = None,
    vectors: str = "auto",
    seed: int = 0,
    gpu_id: int = -1,
    reuse: Annotated[bool, Option(help="Keep a model whose inputs have not changed.")] = False,
    extend: Extend = "",
) -> None:
    """Train on the corpus as `spacy train` does, but replace a model only by a finished one."""
    settings = settings_of(converted_folder(corpus), vectors_of(corpus, vectors), seed, overrides)
    use_device(gpu_id)
    with report_errors():
        checked = load_config(config, settings, load_base(extend, output))
        with (folder := OutputFolder(output)).lock():
            train_model(checked, folder, gpu_id, reuse=reuse)

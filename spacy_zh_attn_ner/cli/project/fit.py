"""The workflow's `fit` step, which runs `spacy train`."""

from pathlib import Path

from spacy.cli.train import train

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.cli.project.table import converted_folder, vectors_of
from spacy_zh_attn_ner.cli.training import Overrides, settings_of


def fit(
    corpus: str,
    config: Path,
    output: Path,
    overrides: Overrides = None,
    vectors: str = "auto",
    seed: int = 0,
    gpu_id: int = -1,
) -> None:
    """Run `spacy train` on the corpus."""
    settings = settings_of(converted_folder(corpus), vectors_of(corpus, vectors), seed, overrides)
    use_device(gpu_id)
    with report_errors():
        train(config, output, use_gpu=gpu_id, overrides=settings)

"""Selects the CPU or a GPU for a command, and ends the command if the GPU cannot be used."""

from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.util.gpu import require_gpu


def use_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        with report_errors():
            require_gpu(gpu_id)

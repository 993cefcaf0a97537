"""Selects a GPU, or says why it cannot be used."""

import spacy
import torch
from thinc.compat import has_cupy

from spacy_zh_attn_ner.util.errors import SetupError


def require_gpu(gpu_id: int) -> None:
    check_gpu(gpu_id)
    spacy.require_gpu(gpu_id)


def check_gpu(gpu_id: int) -> None:
    if cause := _obstacle(gpu_id):
        raise SetupError(f"{cause}. A GPU id of -1 is the CPU.")


def _obstacle(gpu_id: int) -> str | None:
    if not torch.backends.cuda.is_built():
        return f"A GPU needs a CUDA build of torch, and {torch.__version__} is not one"
    if gpu_id >= (count := torch.cuda.device_count()):
        return f"There is no GPU {gpu_id}: this machine has {count}, numbered from 0"
    if not has_cupy:
        package = f"cupy-cuda{str(torch.version.cuda).split('.')[0]}x[ctk]"
        return f'spaCy needs CuPy to use a GPU: pip install "{package}"'
    return None

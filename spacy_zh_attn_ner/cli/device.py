"""Selects the CPU or a GPU for a command, and says why if the GPU cannot be used."""

import spacy
import torch
from thinc.compat import has_cupy

from spacy_zh_attn_ner.cli.errors import fail


def use_device(gpu_id: int) -> None:
    if gpu_id < 0:
        return
    advice = "A GPU id of -1 is the CPU."
    if not torch.backends.cuda.is_built():
        fail(f"A GPU needs a CUDA build of torch, and {torch.__version__} is not one. {advice}")
    if gpu_id >= (count := torch.cuda.device_count()):
        fail(f"There is no GPU {gpu_id}: this machine has {count}, numbered from 0. {advice}")
    if not has_cupy:
        package = f"cupy-cuda{str(torch.version.cuda).split('.')[0]}x[ctk]"
        fail(f'spaCy needs CuPy to use a GPU: pip install "{package}". {advice}')
    spacy.require_gpu(gpu_id)

import spacy

from spacy_zh_attn_ner.cli.errors import fail


def use_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            fail(f"{error}. A GPU needs CuPy and a CUDA build of torch; -1 trains on the CPU.")

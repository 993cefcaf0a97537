"""The command `annotate MODEL IN OUT`, which finds the entities in files of text."""

from pathlib import Path
from typing import Annotated

import torch
import typer
from typer import Argument, Option

from spacy_zh_attn_ner.annotate import inputs, outputs
from spacy_zh_attn_ner.annotate.fields import Fields
from spacy_zh_attn_ner.annotate.job import Job
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.options import (
    DictionaryEncoding,
    DictionaryPath,
    GpuId,
    ModelName,
    Threshold,
)
from spacy_zh_attn_ner.util.errors import require_extra


def annotate(
    model: ModelName,
    source: Annotated[Path, Argument(metavar="IN", help="A file, a folder, or - for a pipe.")],
    target: Annotated[Path, Argument(metavar="OUT", help="The file to write, or - for a pipe.")],
    format: Annotated[str | None, Option(help=f"Of OUT: {', '.join(outputs.WRITERS)}.")] = None,
    select: Annotated[
        int | None, Option(min=1, metavar="N", help="Write only the N texts most worth labelling.")
    ] = None,
    input_format: Annotated[str | None, Option(help=f"{', '.join(inputs.FORMATS)}.")] = None,
    encoding: Annotated[str | None, Option(help="Of IN. Detected unless given.")] = None,
    text_field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    title_field: Annotated[str | None, Option(help="One that holds a title.")] = None,
    threshold: Threshold = None,
    dictionary: DictionaryPath = None,
    dictionary_encoding: DictionaryEncoding = None,
    n_process: Annotated[int | None, Option(min=1, help="How many cores to use.")] = None,
    ray: Annotated[str | None, Option(help="Run on Ray: local, or a cluster's address.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Find entities in text, JSONL, CSV or Excel files. Run it again to resume after a kill."""
    texts = inputs.Input(source, Fields(text_field, title_field), input_format, encoding)
    options = PipelineOptions(model, threshold, dictionary, dictionary_encoding)
    job = Job(options, texts, target, format, n_process, select)
    with report_errors():
        typer.echo(_run_on_ray(job, ray, gpu_id) if ray else _run_here(job, gpu_id), err=True)


def _run_here(job: Job, gpu_id: int) -> str:
    if (job.n_process or 1) > 1:
        if gpu_id >= 0:
            fail("Processes cannot share a GPU. Leave out --n-process.")
        torch.set_num_threads(1)  # This process works too, and has one core like the others.
    use_device(gpu_id)
    return job.run()


def _run_on_ray(job: Job, address: str, gpu_id: int) -> str:
    if job.select:
        fail("--select does not run on Ray. Leave out --ray, and use --n-process for more cores.")
    require_extra("ray", "ray")
    from spacy_zh_attn_ner.annotate.cluster import run_on_ray

    if gpu_id > 0:
        fail("Ray shares out the GPUs itself. Pass --gpu-id 0, and limit them with --n-process.")
    return run_on_ray(job, address, use_gpus=gpu_id >= 0)

"""Runs `annotate` on Ray Data: tasks read, actors annotate, and the driver joins the parts."""

import logging
import os
import pickle
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import ray
import spacy
import torch
from tqdm import tqdm

from spacy_zh_attn_ner.annotate import inputs, parquet
from spacy_zh_attn_ner.annotate.job import Job
from spacy_zh_attn_ner.annotate.journal import to_line
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.files.source import PIPE, Encodings
from spacy_zh_attn_ner.util.errors import InputError, OutputError, SetupError

CHUNK_ROWS = 500
# Ray's own 128 MiB would give most inputs to a single actor.
BLOCK_BYTES = 2**18

# Each item of the dataset is a pickled chunk of rows, so Arrow imposes no types on them.
type Item = dict[str, Any]


def run_on_ray(job: Job, address: str, use_gpus: bool) -> str:
    """Runs the job on the Ray cluster at `address`, and returns a summary."""
    job.check_paths()
    format = job.format or job.target.suffix.lower().removeprefix(".")
    if format not in ("jsonl", "parquet") or PIPE in (job.source.path, job.target):
        raise OutputError("With --ray, IN is a file or a folder, and OUT is .jsonl or .parquet.")
    job.options.load()  # Fails here with its own message, and not in every actor.
    # Workers have other working directories.
    source = job.source._replace(path=job.source.path.absolute())
    job = replace(job, options=job.options.absolute(), source=source, format=format)
    files = inputs.list_files(source.path, [*inputs.SUFFIXES, ".parquet"])
    validator = RowValidator(source.path, source.fields)
    _connect(address)
    try:
        parts = _parts(job, files, use_gpus, validator)
        with atomic_write(job.target) as draft:
            if format == "parquet":
                parquet.join_parts(parts, draft)
            else:
                with draft.open("wb") as file:
                    file.writelines(parts)
    finally:
        ray.shutdown()
    return validator.summary()


def _connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    settings: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, **settings)
    except (ConnectionError, ValueError) as error:
        raise SetupError(f"Cannot join the Ray cluster at '{address}': {error}") from None
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.target_max_block_size = BLOCK_BYTES
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)


def _parts(job: Job, files: list[Path], use_gpus: bool, validator: RowValidator) -> Iterator[bytes]:
    """Yields the encoded output of each chunk, in the order of the input."""
    available = int(ray.cluster_resources().get("GPU" if use_gpus else "CPU", 0))
    if not available:
        raise SetupError(f"The Ray cluster has no {'GPU' if use_gpus else 'CPU'}.")
    pool = ray.data.ActorPoolStrategy(size=min(job.n_process or available, available))
    # The actors leave a share of each core free, or the readers would never get to run.
    dataset = (
        ray.data.from_items([{"path": str(path)} for path in files])
        .flat_map(partial(_read, job=job), num_cpus=0.1)
        .map(
            _Annotator,
            fn_constructor_args=[job, use_gpus],
            compute=pool,
            num_cpus=0.8,
            num_gpus=int(use_gpus),
        )
    )
    with tqdm(unit=" texts", disable=None) as progress:
        for item in dataset.iter_rows():
            if isinstance(result := pickle.loads(item["chunk"]), Exception):
                raise result
            part, part_validator = result
            validator.add(part_validator)
            progress.update(part_validator.good)
            yield part
    validator.finish()


def _read(item: Item, job: Job) -> Iterator[Item]:
    path, schema = Path(item["path"]), None
    try:
        if path.suffix.lower() == ".parquet":
            schema, rows = parquet.read_parquet(path)
        else:
            rows = job.source.read_file(path, Encodings())
        while chunk := list(islice(rows, CHUNK_ROWS)):
            yield {"chunk": pickle.dumps((schema, chunk))}
    except (InputError, OSError) as error:  # For the driver to report, with no traceback.
        yield {"chunk": pickle.dumps(error)}


class _Annotator:
    """A Ray actor that loads the pipeline once, and annotates one chunk a call."""

    def __init__(self, job: Job, use_gpu: bool) -> None:
        torch.set_num_threads(1)
        if use_gpu:
            spacy.require_gpu()
        self.job, self.nlp = job, job.options.load()

    def __call__(self, item: Item) -> Item:
        if isinstance(payload := pickle.loads(item["chunk"]), Exception):
            return item
        (schema, chunk), fields = payload, self.job.source.fields
        validator = RowValidator(self.job.source.path, fields, is_part=True)
        rows = list(validator.usable(chunk, self.nlp.max_length))
        done = fields.annotate(self.nlp, rows)
        try:
            is_parquet = self.job.format == "parquet" and done
            part = parquet.to_part(done, schema) if is_parquet else b"".join(map(to_line, done))
        except OutputError as error:
            return {"chunk": pickle.dumps(error)}
        return {"chunk": pickle.dumps((part, validator))}

"""Runs `annotate` on Ray Data: tasks read, actors annotate, and the driver joins the parts."""

import logging
import os
import pickle
import socket
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import ray
import torch
from ray.exceptions import OutOfMemoryError, RayActorError, WorkerCrashedError
from tqdm import tqdm

from spacy_zh_attn_ner.annotate import inputs, parquet
from spacy_zh_attn_ner.annotate.fields import to_line
from spacy_zh_attn_ner.annotate.folders import list_files
from spacy_zh_attn_ner.annotate.job import Job
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.files.source import PIPE, Encodings
from spacy_zh_attn_ner.util.errors import InputError, OutputError, SetupError, UserError
from spacy_zh_attn_ner.util.gpu import check_gpu, require_gpu

CHUNK_ROWS = 500
# Ray's own 128 MiB would give most inputs to a single actor.
BLOCK_BYTES = 2**18
# By default Ray Data would for ever retry a chunk that kills its worker.
MAX_RETRIES = 3

# Each item of the dataset is a pickled chunk of rows, so Arrow imposes no types on them.
# An error, or the encoding of a file, travels to the driver in the same way.
type Item = dict[str, Any]


def run_on_ray(job: Job, address: str, use_gpus: bool) -> str:
    """Runs the job on the Ray cluster at `address`, and returns a summary."""
    format = job.format or job.target.suffix.lower().removeprefix(".")
    if format not in ("jsonl", "parquet") or PIPE in (job.source.path, job.target):
        raise OutputError("With --ray, IN is a file or a folder, and OUT is .jsonl or .parquet.")
    if use_gpus and address == "local":  # On a cluster, only the workers need to have one.
        check_gpu(0)
    job.prepare(encodings := Encodings())  # Fails here, before Ray takes its time to start.
    # Workers have other working directories.
    source = job.source._replace(path=job.source.path.absolute())
    job = replace(job, options=job.options.absolute(), source=source, format=format)
    files, passed_over = list_files(source.path, [*inputs.SUFFIXES, ".parquet"])
    validator = RowValidator(source.path, source.fields, earlier_work=[job.target])
    validator.pass_over(passed_over)
    _connect(address)
    try:
        parts = _parts(job, files, use_gpus, validator, encodings)
        with atomic_write(job.target) as draft:
            if format == "parquet":
                parquet.join_parts(parts, draft)
            else:
                with draft.open("wb") as file:
                    file.writelines(parts)
    except (RayActorError, WorkerCrashedError, OutOfMemoryError) as error:
        raise SetupError(f"Ray's workers keep dying, perhaps for lack of memory: {error}") from None
    finally:
        ray.shutdown()
    return "\n".join([*encodings.summary(), validator.summary()])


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


def _parts(
    job: Job, files: list[Path], use_gpus: bool, validator: RowValidator, encodings: Encodings
) -> Iterator[bytes]:
    """Yields the encoded output of each chunk, in the order of the input."""
    available = int(ray.cluster_resources().get("GPU" if use_gpus else "CPU", 0))
    if not available:
        raise SetupError(f"The Ray cluster has no {'GPU' if use_gpus else 'CPU'}.")
    pool = ray.data.ActorPoolStrategy(size=min(job.n_process or available, available))
    # The actors leave a share of each core free, or the readers would never get to run.
    dataset = (
        ray.data.from_items([{"path": str(path)} for path in files])
        .flat_map(partial(_read, job=job), num_cpus=0.1, max_retries=MAX_RETRIES)
        .map(
            _Annotator,
            fn_constructor_args=[job, use_gpus],
            compute=pool,
            num_cpus=0.8,
            num_gpus=int(use_gpus),
            max_task_retries=MAX_RETRIES,
        )
    )
    with tqdm(unit=" texts", disable=None) as progress:
        for item in dataset.iter_rows():
            match pickle.loads(item["chunk"]):
                case Exception() as error:
                    raise error
                case Encodings() as found:
                    encodings.add(found)
                case part, part_validator:
                    validator.add(part_validator)
                    progress.update(part_validator.good)
                    yield part
    validator.finish()


def _read(item: Item, job: Job) -> Iterator[Item]:
    path, schema, encodings = Path(item["path"]), None, Encodings()
    try:
        if path.suffix.lower() == ".parquet":
            schema, rows = parquet.read_parquet(path)
        else:
            rows = job.source.read_file(path, encodings)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            yield {"chunk": pickle.dumps((schema, chunk))}
        yield {"chunk": pickle.dumps(encodings)}
    except (InputError, OSError) as error:  # For the driver to report, with no traceback.
        yield {"chunk": pickle.dumps(error)}


class _Annotator:
    """A Ray actor that loads the pipeline once, and annotates one chunk a call."""

    def __init__(self, job: Job, use_gpu: bool) -> None:
        torch.set_num_threads(1)
        self.job = job
        self.error: Exception | None = None
        try:
            if use_gpu:
                require_gpu(0)  # Ray shows an actor only the GPU that is its own.
            self.nlp = job.options.load()
        except (UserError, OSError) as error:
            self.error = SetupError(f"On {socket.gethostname()}: {error}")

    def __call__(self, item: Item) -> Item:
        if self.error:
            return {"chunk": pickle.dumps(self.error)}
        if isinstance(payload := pickle.loads(item["chunk"]), Exception | Encodings):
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

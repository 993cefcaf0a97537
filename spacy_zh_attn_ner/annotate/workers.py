"""Annotates rows, on one core or on several.

It avoids `nlp.pipe(n_process=…)`, which sends Docs back: that costs more than annotating them.
"""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from itertools import chain, islice
from multiprocessing.process import BaseProcess
from threading import Thread

import torch
from spacy.language import Language

from spacy_zh_attn_ner.annotate.fields import Fields, Row, to_line
from spacy_zh_attn_ner.annotate.journal import Done
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.annotate.texts import chunks
from spacy_zh_attn_ner.util.batching import map_in_threads

#: Makes a row of output for each row of a chunk. Workers get it by pickle.
type Task = Callable[[Fields, Language, Sequence[Row]], list[Row]]

# Threads gain less than processes, but a process takes seconds to start. With two cores, it is
# worth that only after about half of this many chunks.
THREADED_CHUNKS = 200
# The most that `ProcessPoolExecutor` allows there.
_MAX_WORKERS_ON_WINDOWS = 61


def annotate_here(
    nlp: Language, fields: Fields, rows: Iterable[Row], task: Task = Fields.annotate
) -> Done:
    return _in_threads(nlp, fields, chunks(fields, rows), task, 1)


def annotate_on_cores(
    nlp: Language,
    options: PipelineOptions,
    fields: Fields,
    rows: Iterable[Row],
    size: int,
    task: Task = Fields.annotate,
) -> Done:
    """Annotates in order: first in threads, which start at once, and then in processes."""
    remaining = chunks(fields, rows)
    yield from _in_threads(nlp, fields, islice(remaining, THREADED_CHUNKS // size), task, size)
    if chunk := next(remaining, None):
        yield from _in_processes(nlp, options, fields, chain([chunk], remaining), task, size)


def _in_threads(
    nlp: Language, fields: Fields, given: Iterable[list[Row]], task: Task, size: int
) -> Done:
    def annotate(chunk: list[Row]) -> Done:
        return zip(chunk, _to_lines(nlp, fields, chunk, task), strict=True)

    return chain.from_iterable(map_in_threads(annotate, given, size))


def _in_processes(
    nlp: Language,
    options: PipelineOptions,
    fields: Fields,
    given: Iterable[list[Row]],
    task: Task,
    size: int,
) -> Done:
    """This process is one of them, and works on while the others load the model."""
    pending: deque[tuple[list[Row], Future[list[bytes]]]] = deque()

    def collect(max_pending: int) -> Done:
        while pending and (pending[0][1].done() or len(pending) > max_pending):
            chunk, lines = pending.popleft()
            yield from zip(chunk, lines.result(), strict=True)

    if sys.platform == "win32":
        size = min(size, _MAX_WORKERS_ON_WINDOWS + 1)
    pool = ProcessPoolExecutor(size - 1, initializer=_start_worker)
    try:
        loading = [pool.submit(_work, options, fields, [], task) for _ in range(size - 1)]
        for chunk in given:
            n_ready = sum(future.done() for future in loading)
            if sum(not future.done() for _, future in pending) < 2 * n_ready:
                future = pool.submit(_work, options, fields, chunk, task)
            else:
                future = Future()
                future.set_result(_to_lines(nlp, fields, chunk, task))
            pending.append((chunk, future))
            yield from collect(max_pending=4 * size)
        yield from collect(max_pending=0)
    except BrokenExecutor:
        raise OSError("A worker died, perhaps for lack of memory. Run again to resume.") from None
    finally:
        pool.terminate_workers()


def _to_lines(nlp: Language, fields: Fields, chunk: list[Row], task: Task) -> list[bytes]:
    return list(map(to_line, task(fields, nlp, chunk)))


def _start_worker() -> None:
    def exit_after(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    torch.set_num_threads(1)
    # Or it would wait for ever once its parent is killed.
    Thread(target=exit_after, args=[multiprocessing.parent_process()], daemon=True).start()


_load_once = cache(PipelineOptions.load)


def _work(options: PipelineOptions, fields: Fields, chunk: list[Row], task: Task) -> list[bytes]:
    return _to_lines(_load_once(options), fields, chunk, task)

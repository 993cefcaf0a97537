"""Annotates rows, in this process or in several.

It avoids `nlp.pipe(n_process=…)`, which sends Docs back: that costs more than annotating them.
"""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from multiprocessing.process import BaseProcess
from threading import Thread

import torch
from spacy.language import Language

from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.journal import Done, to_line
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.annotate.texts import chunks

#: Makes a row of output for each row of a chunk. Workers get it by pickle.
type Task = Callable[[Fields, Language, Sequence[Row]], list[Row]]

# The most that `ProcessPoolExecutor` allows there.
_MAX_WORKERS_ON_WINDOWS = 61


def annotate_here(
    nlp: Language, fields: Fields, rows: Iterable[Row], task: Task = Fields.annotate
) -> Done:
    for chunk in chunks(fields, rows):
        yield from zip(chunk, _to_lines(nlp, fields, chunk, task), strict=True)


def annotate_in_pool(
    nlp: Language,
    options: PipelineOptions,
    fields: Fields,
    rows: Iterable[Row],
    size: int,
    task: Task = Fields.annotate,
) -> Done:
    """Annotates in order, in this process and `size - 1` workers.

    A worker takes seconds to start, so this process begins alone, and a small job never waits.
    """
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
        for chunk in chunks(fields, rows):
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

"""Rows to annotated lines, in this process or in several.

Not by `nlp.pipe(n_process=…)`: it sends Docs back, which costs more than annotating them.
"""

import multiprocessing
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache
from multiprocessing.process import BaseProcess
from threading import Thread

import torch
from spacy.language import Language

from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.journal import Done, to_line
from spacy_zh_attn_ner.annotate.loading import Recipe
from spacy_zh_attn_ner.util.batching import batched

# A chunk ends at whichever comes first.
CHUNK_ROWS, CHUNK_CHARACTERS = 1000, 32_000


def annotate_here(nlp: Language, fields: Fields, rows: Iterable[Row]) -> Done:
    for chunk in _chunks(fields, rows):
        yield from zip(chunk, map(to_line, fields.annotate(nlp, chunk)), strict=True)


def annotate_in_pool(recipe: Recipe, fields: Fields, rows: Iterable[Row], size: int) -> Done:
    """In order, and never more than two chunks a worker ahead."""
    pending: deque[tuple[list[Row], Future[list[bytes]]]] = deque()

    def collect(leave: int) -> Done:
        while len(pending) > leave:
            chunk, lines = pending.popleft()
            yield from zip(chunk, lines.result(), strict=True)

    try:
        with ProcessPoolExecutor(size, initializer=_start_worker) as pool:
            for chunk in _chunks(fields, rows):
                pending.append((chunk, pool.submit(_work, recipe, fields, chunk)))
                yield from collect(leave=2 * size)
            yield from collect(leave=0)
    except BrokenExecutor:
        raise OSError("A worker died, perhaps for lack of memory. Run again to resume.") from None


def _chunks(fields: Fields, rows: Iterable[Row]) -> Iterator[list[Row]]:
    return batched(
        rows, lambda row: sum(map(len, fields.parts_of(row))), CHUNK_ROWS, CHUNK_CHARACTERS
    )


def _start_worker() -> None:
    def exit_after(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    torch.set_num_threads(1)
    # Or it would wait for ever once its parent is killed.
    Thread(target=exit_after, args=[multiprocessing.parent_process()], daemon=True).start()


_load_once = cache(Recipe.load)


def _work(recipe: Recipe, fields: Fields, chunk: list[Row]) -> list[bytes]:
    return list(map(to_line, fields.annotate(_load_once(recipe), chunk)))

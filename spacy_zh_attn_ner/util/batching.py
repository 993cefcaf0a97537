"""Batches that are bounded in both number and size, and threads that share them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from spacy.vocab import Vocab
from thinc.api import get_current_ops


def batch_by_size[Item](
    items: Iterable[Item], size_of: Callable[[Item], int], max_count: int, max_size: int
) -> Iterator[list[Item]]:
    """Batches that end when they have `max_count` items, or their sizes reach `max_size`."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= max_count or size >= max_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def usable_threads(asked: int, vocab: Vocab) -> int:
    """A new thread would take the first GPU, and could outlive the words of a memory zone."""
    if asked < 1:
        raise ValueError(f"n_threads must be at least 1: got {asked}")
    is_in_zone: bool = vocab.in_memory_zone  # type: ignore[attr-defined]
    return 1 if is_in_zone or get_current_ops().device_type != "cpu" else asked


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """`map`, which reads only a few items ahead."""
    if n_threads == 1:
        yield from map(function, items)
        return
    context = copy_context()  # thinc keeps its backend there.
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(
            lambda item: context.copy().run(function, item), items, buffersize=n_threads
        )

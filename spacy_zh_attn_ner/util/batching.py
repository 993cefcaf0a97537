"""Batches that are bounded in both number and size."""

from collections.abc import Callable, Iterable, Iterator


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

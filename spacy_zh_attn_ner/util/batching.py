"""Groups that are bounded in both number and size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batched(
    items: Iterable[Item], size_of: Callable[[Item], int], max_count: int, full_size: int
) -> Iterator[list[Item]]:
    """A group ends when it has `max_count` items, or their sizes reach `full_size`."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if len(group) >= max_count or size >= full_size:
            yield group
            group, size = [], 0
    if group:
        yield group

"""Cut text into the windows that the network reads, and group them by length."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from spacy_zh_attn_ner.util.arrays import Ints, Mask
from spacy_zh_attn_ner.util.jit import compiled

# Padded characters in one pass of the network. This bounds its memory on any input.
BUCKET_SIZE = 4096
MIN_WINDOW = 16


class Window(NamedTuple):
    """The network reads `start:end`, and its output is kept for `output_start:output_end`."""

    start: int
    end: int
    output_start: int
    output_end: int


class Bucket(NamedTuple):
    """Windows of about one length, padded at the end."""

    positions: Ints  # (batch, length)
    mask: Mask  # (batch, length)
    #: The output cells, as flat indices: a mask would make a GPU wait to count them.
    outputs: Ints


def cover(spans: Iterable[tuple[int, int]], size: int) -> Iterator[Window]:
    """A window for each span; several, overlapping, for one longer than `size`."""
    margin = size // 8
    for start, end in spans:
        output_start = start
        while end - start > size:
            output_end = start + size - margin
            yield Window(start, start + size, output_start, output_end)
            start, output_start = output_end - margin, output_end
        yield Window(start, end, output_start, end)


def longest_first(windows: Iterable[Window]) -> Ints:
    """The windows as a table, (window, 4)."""
    in_order = sorted(windows, key=lambda window: window.start - window.end)
    return np.fromiter(chain.from_iterable(in_order), np.int64).reshape(-1, 4)


def bucket(table: Ints, max_padding: int | None) -> Iterator[Bucket]:
    """Groups the windows into buckets of about one length.

    table: from `longest_first`
    max_padding: how many padded cells cost as much as one more pass. Give None on a GPU, where
        passes cost most.
    """
    while len(table):
        first = Bucket(*_fill_bucket(table, BUCKET_SIZE if max_padding is None else max_padding))
        table = table[len(first.mask) :]
        yield first


@compiled
def _fill_bucket(table: Ints, max_padding: int) -> tuple[Ints, Mask, Ints]:
    """A bucket of as many leading windows as fit.

    table: (window, 4), longest first
    """
    longest = table[0, 1] - table[0, 0]
    count = padding = 0
    for start, end, _, _ in table[: max(1, BUCKET_SIZE // longest)]:
        padding += longest - (end - start)
        if padding <= max_padding:
            count += 1
    positions, mask = np.empty((count, longest), np.int64), np.empty((count, longest), np.bool_)
    outputs, n_outputs = np.empty(count * longest, np.int64), 0
    for row, (start, end, output_start, output_end) in enumerate(table[:count]):
        for cell, position in enumerate(range(start, start + longest)):
            positions[row, cell], mask[row, cell] = min(position, end - 1), position < end
            if output_start <= position < output_end:
                outputs[n_outputs] = row * longest + cell
                n_outputs += 1
    return positions, mask, outputs[:n_outputs]

"""Gathers concurrent requests into batches, which one thread annotates in turn."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import islice
from typing import NamedTuple

from spacy_zh_attn_ner.util.batching import batch_by_size

# A larger request goes in parts, and others get their turn between them.
BATCH_CHARACTERS, BATCH_TEXTS = 4000, 256
#: The work that may wait, in characters. Each text counts `TEXT_COST` more.
MAX_WAITING, TEXT_COST = 1_000_000, 100

#: Makes a line of JSON for each text.
type Annotate = Callable[[Sequence[str]], list[bytes]]


class OverloadError(Exception):
    """Too much work is waiting."""


class _Part(NamedTuple):
    texts: list[str]
    lines: asyncio.Future[list[bytes]]


class Batcher:
    """A batch is whatever arrived while the last one ran, so a lone request never waits."""

    def __init__(self, annotate: Annotate, thread: Executor) -> None:
        self._annotate, self._thread = annotate, thread
        self._queue: deque[_Part] = deque()
        self._waiting = 0
        self._runner: asyncio.Task[None] | None = None

    async def annotate(self, texts: Sequence[str]) -> list[bytes]:
        cost = sum(map(len, texts)) + TEXT_COST * len(texts)
        # Large requests leave a tenth of the room to small ones.
        if self._waiting + cost > (MAX_WAITING if cost < BATCH_CHARACTERS else 0.9 * MAX_WAITING):
            raise OverloadError
        self._waiting += cost
        try:
            lines: list[bytes] = []
            for own in batch_by_size(texts, len, BATCH_TEXTS, BATCH_CHARACTERS):
                self._queue.append(part := _Part(own, asyncio.Future()))
                if self._runner is None or self._runner.done():
                    self._runner = asyncio.create_task(self._run())
                lines += await part.lines
            return lines
        finally:
            self._waiting -= cost

    async def _run(self) -> None:
        while self._queue:
            parts, size = [], 0
            while self._queue and size < BATCH_CHARACTERS:
                parts.append(self._queue.popleft())
                size += sum(map(len, parts[-1].texts))
            await self._answer(parts)

    async def _answer(self, parts: list[_Part]) -> None:
        """If the batch fails, each part runs alone, so that only the one at fault fails."""
        texts = [text for part in parts for text in part.texts]
        try:
            lines = iter(await asyncio.wrap_future(self._thread.submit(self._annotate, texts)))
        except Exception as error:
            for part in parts:
                if len(parts) > 1:
                    await self._answer([part])
                elif not part.lines.done():
                    part.lines.set_exception(error)
            return
        for part in parts:
            own = list(islice(lines, len(part.texts)))
            if not part.lines.done():  # A stop may have cancelled it.
                part.lines.set_result(own)

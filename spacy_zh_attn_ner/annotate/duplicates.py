"""Recognises a text that repeats an earlier one, as a repost or a filled-in template does."""

import heapq
import re
from collections import Counter, defaultdict
from itertools import chain
from zlib import crc32

from spacy_zh_attn_ner.features.folding import Folding

# A shingle is this many units in a row. A unit is a Latin word, a number or any other letter.
SHINGLE = 3
# Two texts are near-duplicates if they share this much of the shorter one's shingles.
OVERLAP = 0.6
# A text with fewer shingles is a mere phrase, which a longer one may hold without repeating it.
PHRASE = 8
# A long text is known by a sample of its shingles, those with the lowest hashes.
SKETCH = 500

_LINK = re.compile(r"https?://[!-~]+")
_UNIT = re.compile(r"[a-z0-9]+|[^\W_]")


class DistinctTexts:
    """A set of texts, none like another. Links, punctuation, width, case and script are ignored."""

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        self._sizes: list[int] = []
        #: The texts that have each shingle, as indices of `_sizes`.
        self._holders: dict[int, list[int]] = defaultdict(list)

    def add(self, text: str) -> bool:
        """Adds the text unless it says nothing or repeats one, and tells whether it did."""
        shingles = _shingles(self._folding.text(text))
        shared = Counter(chain.from_iterable(self._holders.get(each, ()) for each in shingles))
        if not shingles or any(
            _is_repeat(count, len(shingles), self._sizes[other]) for other, count in shared.items()
        ):
            return False
        for shingle in shingles:
            self._holders[shingle].append(len(self._sizes))
        self._sizes.append(len(shingles))
        return True


def _is_repeat(n_shared: int, size: int, other_size: int) -> bool:
    shorter, longer = sorted([size, other_size])
    return n_shared >= OVERLAP * min(max(shorter, PHRASE), longer)


def _shingles(folded: str) -> list[int]:
    units = _UNIT.findall(_LINK.sub(" ", folded))
    starts = range(max(len(units) - SHINGLE, 0) + 1) if units else ()
    # Not `hash`, which differs from one run to the next.
    hashes = {crc32(" ".join(units[start : start + SHINGLE]).encode()) for start in starts}
    return heapq.nsmallest(SKETCH, hashes)

"""Finds listed names in folded text, but not inside another word."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import rjieba
from ahocorasick_rs import AhoCorasick, Implementation

from spacy_zh_attn_ner.features.folding import Folding, without_blanks
from spacy_zh_attn_ner.features.packing import GAP, PackedTexts

# How often jieba takes a listed name to occur: as often as a word in everyday use.
_FREQUENCY = 1000
# Characters on each side of a match that jieba reads.
_CONTEXT = 6
# A word that is a name and one of these still speaks of that name, as 苹果公司 does.
_SUFFIX = re.compile(
    "(?:科技|技术|控股|股份|有限|集团|公司|官方|品牌|手机|电脑|汽车|电器|电视|空调|冰箱|门店)+"
)
_HAN = re.compile("[\u3400-\u9fff]")
_SPACED_HAN = re.compile("[\u3400-\u9fff] +[\u3400-\u9fff]")


class NameMatcher:
    """An Aho-Corasick automaton over the names, and a segmenter that knows them as words."""

    def __init__(self, names: Sequence[str], folding: Folding) -> None:
        #: The index of the first name that folds to each pattern.
        indices: dict[str, int] = {}
        self._spaced: set[int] = set()
        self._jieba = rjieba.Jieba()
        for index, folded in enumerate(map(folding.text, names)):
            pattern = without_blanks(folded)
            if pattern and "\n" not in pattern and indices.setdefault(pattern, index) == index:
                self._jieba.add_word(pattern, _FREQUENCY, None)
            if _SPACED_HAN.search(folded):
                self._spaced.add(indices.get(pattern, index))
        self._indices = list(indices.values())
        self._automaton = AhoCorasick(
            indices, store_patterns=False, implementation=Implementation.ContiguousNFA
        )

    def __call__(self, packed: PackedTexts) -> Iterator[tuple[int, int, int]]:
        """Yields each name's index, first position and stop. Matches may overlap."""
        text = packed.text
        if not (matches := self._automaton.find_matches_as_indexes(text, overlapping=True)):
            return
        inside_word = packed.inside_latin_word()
        # A space parts two Chinese words. Beside a Latin one it is a matter of taste.
        parted = {n for n in (packed.gaps == GAP).nonzero()[0].tolist() if _joins_han(text, n)}
        for pattern, start, stop in matches:
            index = self._indices[pattern]
            if inside_word[start] or inside_word[stop]:
                continue
            if not (index in self._spaced or parted.isdisjoint(range(start + 1, stop))):
                continue
            if self._is_word(text, start, stop, parted):
                yield index, start, stop

    def _is_word(self, text: str, start: int, stop: int, parted: set[int]) -> bool:
        first, last = start, stop
        while start - first < _CONTEXT and first not in parted and _joins_han(text, first):
            first -= 1
        while last - stop < _CONTEXT and last not in parted and _joins_han(text, last):
            last += 1
        if (first, last) == (start, stop):
            return True
        # Without its HMM, which would glue an unknown neighbour to the name.
        edges = list(accumulate(map(len, self._jieba.cut(text[first:last], False)), initial=first))
        end = next(b for a, b in pairwise(edges) if b >= stop)
        return start in edges and (end == stop or bool(_SUFFIX.fullmatch(text, stop, end)))


def _joins_han(text: str, position: int) -> bool:
    """Whether Chinese characters stand on both sides of the edge before this position."""
    return bool(_HAN.match(text, position - 1) and _HAN.match(text, position))

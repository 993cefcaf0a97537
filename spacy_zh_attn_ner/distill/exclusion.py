"""Keeps the dev and test texts out of the raw text, however they were cut or dressed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from spacy_zh_attn_ner.doc import boundaries
from spacy_zh_attn_ner.features.folding import default_folding

# Two texts that share this many letters in a row have one source.
RUN = 20
# A shorter sentence may be anybody's, as 谢谢大家 is.
MIN_SENTENCE = 8

_NOT_LETTERS = re.compile(r"[\W\d_]+")


class HeldOutTexts:
    """Compares letters alone, with their width, case and script folded."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._folding = default_folding()
        self._wholes: set[str] = set()
        #: What gives a held text away, under its first letters.
        self._passages: dict[str, set[str]] = defaultdict(set)
        for folded in map(self._folding.text, texts):
            self._wholes.add(_letters(folded) or folded)
            for passage in _passages(folded):
                self._passages[passage[:MIN_SENTENCE]].add(passage)

    def __contains__(self, text: str) -> bool:
        letters = _letters(folded := self._folding.text(text))
        return (letters or folded) in self._wholes or any(
            letters.startswith(passage, start)
            for start in range(len(letters))
            for passage in self._passages.get(letters[start : start + MIN_SENTENCE], ())
        )


def _passages(folded: str) -> Iterator[str]:
    whole = _letters(folded)
    sentences = (_letters(folded[start:end]) for start, end in boundaries.sentences(folded))
    yield from (each for each in (whole, *sentences) if MIN_SENTENCE <= len(each) < RUN)
    yield from (whole[start : start + RUN] for start in range(len(whole) - RUN + 1))


def _letters(folded: str) -> str:
    return _NOT_LETTERS.sub("", folded)

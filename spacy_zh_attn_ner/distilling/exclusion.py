"""Keeps the dev and test texts out of the raw text, however they were cut or dressed."""

import re
from collections.abc import Iterable, Iterator

from spacy_zh_attn_ner import windows
from spacy_zh_attn_ner.features.folding import as_table, folding_pairs, to_codes, to_text

# Two texts that share this many letters in a row have one source.
RUN = 20
# A shorter sentence may be anybody's, as 谢谢大家 is.
MIN_SENTENCE = 8

_NOT_LETTERS = re.compile(r"[\W\d_]+")


class HeldTexts:
    """Compares letters alone, with their width, case and script folded."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._folding = as_table(folding_pairs())
        self._marks = {mark for text in texts for mark in self._marks_of(text)}

    def __contains__(self, text: str) -> bool:
        return not self._marks.isdisjoint(self._marks_of(text))

    def _marks_of(self, text: str) -> Iterator[str]:
        folded = to_text(self._folding[to_codes(text)])
        letters = _NOT_LETTERS.sub("", folded)
        yield letters or folded
        for start, end in windows.sentences(folded):
            if len(sentence := _NOT_LETTERS.sub("", folded[start:end])) >= MIN_SENTENCE:
                yield sentence
        yield from (letters[start : start + RUN] for start in range(len(letters) - RUN + 1))

"""Whether a corpus lets its entities cut through a Latin word, or through a pair of brackets."""

from collections.abc import Iterable
from dataclasses import dataclass

from spacy_zh_attn_ner.doc.boundaries import bracket_pairs, inside_latin_word, latin_words
from spacy_zh_attn_ner.doc.gold import Gold

# Cuts that are rarer than this are taken for slips of the annotators.
MIN_SHARE = 0.1


@dataclass
class EdgeCounts:
    """How often training entities held a word or a pair whole, and how often they cut one."""

    whole_words: int = 0
    cut_words: int = 0
    whole_pairs: int = 0
    cut_pairs: int = 0

    @property
    def cuts_words(self) -> bool:
        return self.cut_words > MIN_SHARE * (self.cut_words + self.whole_words)

    @property
    def cuts_pairs(self) -> bool:
        return self.cut_pairs > MIN_SHARE * (self.cut_pairs + self.whole_pairs)

    def add(self, golds: Iterable[Gold]) -> None:
        for gold in golds:
            inside, pairs = inside_latin_word(gold.text), dict(bracket_pairs(gold.text))
            partners = pairs | {closing: opening for opening, closing in pairs.items()}
            for start, end, _ in gold.entities:
                if inside[start] or inside[end]:
                    self.cut_words += 1
                elif latin_words(gold.text[start:end]):
                    self.whole_words += 1
                if held := [start <= partners[i] < end for i in range(start, end) if i in partners]:
                    self.whole_pairs += all(held)
                    self.cut_pairs += not all(held)

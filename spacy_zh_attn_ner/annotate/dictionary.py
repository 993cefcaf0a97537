"""Finds the names of a user's dictionary with an `EntityRuler`."""

import unicodedata
from typing import cast

from spacy.attrs import IDX
from spacy.language import Language
from spacy.pipeline import EntityRuler
from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.boundaries import inside_latin_word
from spacy_zh_attn_ner.doc.tokenizer import texts_of
from spacy_zh_attn_ner.files.names import Pattern

_FACTORY = "zh_attn_ner_dictionary"
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


class WholeWordRuler(EntityRuler):
    """An `EntityRuler` whose matches never start or end inside a Latin word.

    Tokens are characters, so the stock ruler would find the AI in Taiwan.
    """

    def match(self, doc: Doc) -> list[tuple[int, int, int]]:
        if not (matches := super().match(doc)):
            return matches
        (text,) = texts_of([doc])
        splits_word = inside_latin_word(text)[[*doc.to_array(IDX).tolist(), len(text)]]
        return [match for match in matches if not splits_word[list(match[1:])].any()]


@Language.factory(_FACTORY)
def make_ruler(nlp: Language, name: str) -> WholeWordRuler:
    return WholeWordRuler(nlp, name, phrase_matcher_attr="LOWER")


def add_dictionary(nlp: Language, patterns: list[Pattern]) -> None:
    ruler = cast(WholeWordRuler, nlp.add_pipe(_FACTORY, first=True))
    ruler.add_patterns([variant for pattern in patterns for variant in _in_both_widths(pattern)])


def _in_both_widths(pattern: Pattern) -> list[Pattern]:
    if not isinstance(name := pattern["pattern"], str):
        return [pattern]
    narrow = unicodedata.normalize("NFKC", name)
    return [pattern | {"pattern": each} for each in {name, narrow, narrow.translate(_FULL_WIDTH)}]

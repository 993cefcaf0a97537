"""Hides the names of a text, so that a sentiment depends on the words and never on the name."""

from bisect import bisect_left
from collections.abc import Collection, Iterable

from spacy_zh_attn_ner.doc.boundaries import sentences
from spacy_zh_attn_ner.util.arrays import Offsets

#: Chinese for "a certain one", which reads well wherever a name stood.
PLACEHOLDER = "某"
# It takes no position in packed texts, so no offset moves and no name's length shows.
_INVISIBLE = "\0"


def mask_names(text: str, names: Iterable[Offsets], spans: Collection[Offsets]) -> str:
    """A text of the same length with one placeholder for each name, and only `spans`' sentences."""
    if not spans:
        return ""
    chars = list(text)
    for start, end in names:
        chars[start:end] = PLACEHOLDER.ljust(end - start, _INVISIBLE)
    edges = sorted(edge for start, end in spans for edge in (start, end - 1))
    for start, end in sentences("".join(chars)):
        if bisect_left(edges, start) == bisect_left(edges, end):
            chars[start:end] = _INVISIBLE * (end - start)
    return "".join(chars)

"""An entity, or what may be one, as plain values."""

from typing import NamedTuple

from spacy_zh_attn_ner.util.arrays import Offsets


class Mention(NamedTuple):
    start: int  # in characters
    end: int
    label: str
    confidence: float
    id: str = ""

    @property
    def offsets(self) -> Offsets:
        return self.start, self.end

"""Picks common nouns from a raw text, for the teacher to give a sentiment."""

import zlib
from itertools import accumulate, groupby, pairwise

from spacy.tokens import Doc

from spacy_zh_attn_ner.features.folding import default_folding
from spacy_zh_attn_ner.features.segmenters import Jieba
from spacy_zh_attn_ner.features.words import POS_IDS
from spacy_zh_attn_ner.util.arrays import Offsets

_NOUNS = {POS_IDS[tag] for tag in ("n", "vn", "an")}
# Every text gives two nouns, and one more for each this many characters.
CHARACTERS_PER_NOUN = 100


def sample_nouns(text: str, doc: Doc) -> list[Offsets]:
    """A few runs of nouns outside the doc's entities. One text always gives the same ones."""
    words = Jieba()(default_folding().codes(text))
    spans = pairwise(accumulate(words.lengths.tolist(), initial=0))
    taken = {offset for ent in doc.ents for offset in range(ent.start_char, ent.end_char)}
    tagged = zip(spans, words.pos_ids.tolist(), strict=True)
    runs = [list(run) for is_noun, run in groupby(tagged, lambda w: w[1] in _NOUNS) if is_noun]
    nouns = [(run[0][0][0], run[-1][0][1]) for run in runs]
    nouns = [(a, b) for a, b in nouns if b - a > 1 and taken.isdisjoint(range(a, b))]
    nouns.sort(key=lambda span: zlib.crc32(f"{span}{text[span[0] : span[1]]}".encode()))
    return nouns[: 2 + len(text) // CHARACTERS_PER_NOUN]

"""Print raw text for Resume, which has none: python benchmarks/resume_text.py > resumes.txt

It is Resume's training texts with their entities swapped, and the sentences about careers in the
training splits of some news corpora. Convert those first.
"""

import re
from collections.abc import Iterator

import spacy
import torch
from spacy.training import Corpus

from spacy_zh_attn_ner.gold import Gold, read_gold
from spacy_zh_attn_ner.learning.swapping import swap_entities
from spacy_zh_attn_ner.windows import sentences

SWAP_RATE = 0.7
NEWS = ("msra", "cluener", "cfsc")
CAREER = re.compile("董事|监事|经理|总裁|毕业|学历|[历曾现担]任|教授|工程师")


def read(corpus: str) -> Iterator[Gold]:
    return map(read_gold, Corpus(f"corpus/{corpus}/train.spacy")(spacy.blank("zh")))


if __name__ == "__main__":
    torch.manual_seed(0)
    for gold in swap_entities(list(read("resume")), SWAP_RATE):
        print(gold.text)
    for text in (gold.text for corpus in NEWS for gold in read(corpus)):
        for start, end in sentences(text):
            if CAREER.search(text, start, end):
                print(text[start:end])

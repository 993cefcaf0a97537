"""Print raw text for a corpus that has none: its training texts, with their entities swapped.

python benchmarks/swap_text.py corpus/resume/train.spacy > resumes.txt
"""

import sys

import spacy
import torch
from spacy.training import Corpus

from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.training.swapping import swap_entities

COPIES = 2
RATE = 0.7

if __name__ == "__main__":
    torch.manual_seed(0)
    golds = list(map(read_gold, Corpus(sys.argv[1])(spacy.blank("zh"))))
    for gold in swap_entities(golds * COPIES, RATE):
        print(gold.text)

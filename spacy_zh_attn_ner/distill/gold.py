"""What `distill` needs to know of a labelled corpus."""

from pathlib import Path
from typing import NamedTuple, Self

from spacy.training import Example
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus.docbin import read_docs
from spacy_zh_attn_ner.doc.gold import Gold, is_nested, is_within, read_gold, taught_labels
from spacy_zh_attn_ner.util.errors import InputError


class GoldSummary(NamedTuple):
    texts: list[str]
    labels: set[str]
    sentiments: set[str]
    #: Whether spans that are known to be no entities have a sentiment.
    has_nouns: bool

    @classmethod
    def read(cls, corpus: Path) -> Self:
        if not corpus.is_file():
            raise InputError(f"There is no {corpus}. Make it with the convert command.")
        golds = [read_gold(Example(doc, doc)) for doc in read_docs(corpus, Vocab())]
        return cls(
            [gold.text for gold in golds],
            taught_labels(golds, is_nested(golds)),
            {name for gold in golds for name in gold.sentiments.values()},
            any(map(_has_nouns, golds)),
        )


def _has_nouns(gold: Gold) -> bool:
    others = gold.sentiments.keys() - {entity[:2] for entity in gold.all_entities}
    return not all(is_within(span, gold.missing) for span in others)

"""The readers of labelled formats. To add a format, write its file and enter it here."""

from collections.abc import Callable, Iterator

from spacy_zh_attn_ner.corpus.readers import (
    brat,
    conll,
    inline,
    jsonl,
    label_studio,
    pku,
    sohu,
    weibo,
)
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.files.source import Source

READERS: dict[str, Callable[[Source, Report], Iterator[Record]]] = {
    "conll": conll.read,
    "weibo": weibo.read,
    "jsonl": jsonl.read,
    "inline": inline.read,
    "label-studio": label_studio.read,
    "brat": brat.read,
    "pku": pku.read,
    "cluener": jsonl.read,
    "cfsc": jsonl.read,
    "sohu": sohu.read,
}

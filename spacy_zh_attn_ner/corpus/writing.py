"""Clean records to a `.spacy` file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from spacy_zh_attn_ner.attributes import CORPUS_FORMAT, CORPUS_FORMAT_KEY, GOLD_CORE_KEY, store
from spacy_zh_attn_ner.corpus.docbin import Tokens, write_docbin
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.files import drafting
from spacy_zh_attn_ner.tokenizer import Iob, split_characters


def write(records: Iterable[Record], target: Path) -> None:
    with drafting(target) as draft:
        write_docbin((_tokens(record, not n) for n, record in enumerate(records)), draft)


def _tokens(record: Record, is_first: bool) -> Tokens:
    words, spaces = split_characters(record.text)
    widths = np.fromiter(map(len, words), np.int64, len(words)) + np.array(spaces, dtype=bool)
    starts = np.cumsum(widths) - widths
    iob = np.full(len(words), Iob.MISSING if record.mentions is None else Iob.OUTSIDE, np.uint64)
    entities = []
    # Entities come last: they may lie within a stretch that is otherwise unknown.
    for mention in sorted(record.mentions or (), key=lambda mention: bool(mention.label)):
        first, stop = starts.searchsorted((mention.start, mention.end))
        iob[first:stop] = Iob.INSIDE if mention.label else Iob.MISSING
        if mention.label:
            iob[first] = Iob.BEGIN
            entities.append((first, stop, mention.label))
    # Unpacking user data costs 25 times the rest of a sentence. So only the first doc has some,
    # and those that need it.
    data = _user_data(record)
    versioned = {CORPUS_FORMAT_KEY: CORPUS_FORMAT, **data} if data or is_first else None
    return Tokens(words, spaces, iob, entities, versioned)


def _user_data(record: Record) -> dict[Any, Any]:
    data: dict[Any, Any] = {}
    for mention in record.mentions or ():
        if mention.sentiment:
            store(
                data, mention.start, mention.end, mention.label or "", sentiment=mention.sentiment
            )
    if record.core is not None:
        data[GOLD_CORE_KEY] = [entity._asdict() for entity in record.core]
    return data

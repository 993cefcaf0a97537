"""Writes cleaned records to a `.spacy` file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spacy_zh_attn_ner.corpus.docbin import Tokens, TokenSpan, write_docbin
from spacy_zh_attn_ner.corpus.record import NO_ENTITY, Annotation, Record
from spacy_zh_attn_ner.doc.extensions import (
    CORPUS_FORMAT_KEY,
    GOLD_CORE_KEY,
    GOLD_LABELS_KEY,
    store,
)
from spacy_zh_attn_ner.doc.nesting import parents_of
from spacy_zh_attn_ner.doc.tokenizer import Iob, split_characters
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.util.versions import CORPUS_FORMAT


def write(records: Iterable[Record], target: Path) -> None:
    with atomic_write(target) as draft:
        write_docbin((_as_doc(record, not n) for n, record in enumerate(records)), draft)


def to_tokens(
    text: str,
    spans: Sequence[tuple[int, int, str | None]],
    user_data: dict[Any, Any] | None,
    is_nested: bool,
) -> Tokens:
    """Makes a token of each character, and tags the tokens from `spans`.

    A span without a label is unannotated, but for the entities within it.
    """
    words, spaces = split_characters(text)
    widths = np.fromiter(map(len, words), np.int64, len(words)) + np.array(spaces, dtype=bool)
    starts = np.cumsum(widths) - widths
    iob = np.full(len(words), Iob.OUTSIDE, np.uint64)
    entities = []
    for start, end, label in spans:
        first, stop = starts.searchsorted((start, end)).tolist()
        if label:
            entities.append(TokenSpan(first, stop, start, end, label))
        else:
            iob[first:stop] = Iob.MISSING
    parents = parents_of(entities)
    outermost = [entity for entity, parent in parents.items() if not parent]
    for first, stop, *_ in outermost:
        iob[first], iob[first + 1 : stop] = Iob.BEGIN, Iob.INSIDE
    return Tokens(words, spaces, iob, outermost, list(parents) if is_nested else None, user_data)


def _as_doc(record: Record, is_first: bool) -> Tokens:
    whole_text = [Annotation(record.location, 0, len(record.text))]
    mentions = whole_text if record.mentions is None else record.mentions
    # Unpacking user data costs 25 times the rest of a sentence. So only the first doc has some,
    # and those that need it.
    data = _user_data(record)
    versioned = {CORPUS_FORMAT_KEY: CORPUS_FORMAT, **data} if data or is_first else None
    spans = [(m.start, m.end, m.label) for m in mentions if m.label != NO_ENTITY]
    return to_tokens(
        record.text, spans, versioned, record.is_nested and record.mentions is not None
    )


def _user_data(record: Record) -> dict[Any, Any]:
    data: dict[Any, Any] = {}
    for mention in record.mentions or ():
        span = mention.start, mention.end, mention.label or NO_ENTITY
        if mention.sentiment:
            store(data, *span, sentiment=mention.sentiment)
        if mention.soft_sentiment:
            store(data, *span, soft_sentiment=dict(mention.soft_sentiment))
    if record.labels is not None:
        data[GOLD_LABELS_KEY] = record.labels
    if record.core is not None:
        data[GOLD_CORE_KEY] = [entity._asdict() for entity in record.core]
    return data

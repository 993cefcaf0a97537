"""The summary as a table: a row for each entity, or for each entity in each group."""

from collections.abc import Iterator, Sequence
from typing import Any

from spacy_zh_attn_ner.annotate.summary.tally import Entity
from spacy_zh_attn_ner.doc.extensions import NEGATIVE, NEUTRAL, POSITIVE


def sentiments_of(entities: Sequence[Entity]) -> list[str]:
    """The usual classes, and then any of the model's own."""
    found = {name for entity in entities for name in entity.total.sentiments if name}
    return list(dict.fromkeys([POSITIVE, NEUTRAL, NEGATIVE, *sorted(found)]))


def to_table(entities: Sequence[Entity], by: str | None) -> Iterator[list[Any]]:
    classes = sentiments_of(entities)
    headings = ["entity", "label", "id", "spellings", "mentions", "texts", "core", *classes]
    headings += ["net_sentiment", "praise", "blame"]
    if by:
        headings.insert(1, f"input_{by}" if by in headings else by)
    yield headings
    for entity in entities:
        spellings = "; ".join(spelling for spelling, _ in entity.spellings.most_common())
        for group, counts in sorted(entity.by_group.items()) if by else [("", entity.total)]:
            net, quotes = counts.net_sentiment, map(counts.quotes.get, (POSITIVE, NEGATIVE))
            yield [
                entity.name,
                *([group] if by else []),
                *(entity.label, entity.id, spellings, counts.mentions, counts.texts, counts.core),
                *(counts.sentiments[name] for name in classes),
                None if net is None else round(net, 3),
                *(quote and "".join(quote.parts) for quote in quotes),
            ]

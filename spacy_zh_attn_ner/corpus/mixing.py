"""What a corpus teaches when it is one part of a larger one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from spacy_zh_attn_ner.corpus.record import Mention, Record


def without_labels(record: Record) -> Record:
    """Its spans keep their sentiment, and nothing is known of its entities."""
    targets = [replace(each, label=None) for each in record.mentions or () if each.sentiment]
    everything = Mention(record.place, 0, len(record.text))
    return replace(record, mentions=[everything, *targets], core=None)


def assume_sentiment(records: Iterable[Record], one_in: Mapping[str, int]) -> Iterator[Record]:
    """With {"neutral": 20}, the entities of every twentieth text are neutral unless it says."""
    for number, record in enumerate(records):
        assumed = next((name for name, period in one_in.items() if number % period == 0), None)
        mentions = record.mentions and [
            replace(each, sentiment=each.sentiment or assumed) if each.label else each
            for each in record.mentions
        ]
        yield replace(record, mentions=mentions)

"""Adapts the records of a corpus that is one part of a larger one."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.doc.boundaries import sentences


def without_labels(records: Iterable[Record]) -> Iterator[Record]:
    """Strips records to their sentiment: spans keep it, and nothing is known of entities.

    A span is classified by its own sentence, so the other sentences would only cost time.
    """
    for record in records:
        text, targets = "", []
        for start, end, spans in _sentiment_passages(record):
            shift = len(text) - start
            targets += [replace(t, start=t.start + shift, end=t.end + shift) for t in spans]
            text += record.text[start:end] + "\n"
        if targets:
            whole_text = Annotation(record.location, 0, len(text) - 1)
            yield Record(record.location, text[:-1], [whole_text, *targets], record.article)


def _sentiment_passages(record: Record) -> list[tuple[int, int, list[Annotation]]]:
    """Each run of sentences that spans with a sentiment lie in, with those spans unlabelled."""
    edges = [0, *(edge for pair in sentences(record.text) for edge in pair), len(record.text)]
    passages: list[tuple[int, int, list[Annotation]]] = []
    for each in sorted(record.mentions or (), key=lambda each: each.start):
        if each.sentiment:
            start = edges[bisect_right(edges, each.start) - 1]
            end = edges[bisect_left(edges, each.end)]
            spans: list[Annotation] = []
            if passages and start < passages[-1][1]:
                start, last_end, spans = passages.pop()
                end = max(end, last_end)
            spans.append(replace(each, label=None))
            passages.append((start, end, spans))
    return passages


def assume_sentiment(records: Iterable[Record], one_in: Mapping[str, int]) -> Iterator[Record]:
    """Gives a default sentiment to the entities of one text in every N.

    With {"neutral": 20}, those of every twentieth text are neutral unless they have a sentiment.
    """
    for number, record in enumerate(records):
        assumed = next((name for name, period in one_in.items() if number % period == 0), None)
        mentions = record.mentions and [
            replace(each, sentiment=each.sentiment or assumed) if each.label else each
            for each in record.mentions
        ]
        yield replace(record, mentions=mentions)


def labels_in(records: Iterable[Record]) -> set[str]:
    return {each.label for record in records for each in record.mentions or () if each.label}


def marking_only(records: Iterable[Record], labels: Collection[str]) -> Iterator[Record]:
    """Notes that the records mark only these labels, unless one has such a note already."""
    marked = tuple(sorted(labels))
    return (replace(each, labels=marked) if each.labels is None else each for each in records)


def rename_labels(records: Iterable[Record], names: Mapping[str, str]) -> Iterator[Record]:
    for record in records:
        mentions = record.mentions and [
            replace(each, label=names[each.label]) if each.label and each.label in names else each
            for each in record.mentions
        ]
        labels = record.labels and tuple(sorted({names.get(each, each) for each in record.labels}))
        yield replace(record, mentions=mentions, labels=labels)

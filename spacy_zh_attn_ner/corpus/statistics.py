"""Counts what a corpus holds, as `spacy debug data` would for spaCy's own `ner`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median_low

from spacy_zh_attn_ner.corpus.record import Record

# spaCy's own threshold for too few examples of a label.
RARE = 50


class Statistics:
    """Running counts of a corpus's texts, entities, entity lengths and sentiments."""

    def __init__(self) -> None:
        self.texts = self.unlabelled_texts = self.empty_texts = self.core_entities = 0
        self.inner_entities = 0
        self.lengths: dict[str, Counter[int]] = defaultdict(Counter)
        self.sentiments: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        self.texts += 1
        self.unlabelled_texts += record.mentions is None
        self.empty_texts += record.mentions == []
        self.core_entities += len(record.core or ())
        for mention in record.mentions or ():
            if mention.label:
                self.lengths[mention.label][mention.end - mention.start] += 1
            if mention.sentiment:
                self.sentiments[mention.sentiment] += 1

    @property
    def entities(self) -> Counter[str]:
        return Counter({label: lengths.total() for label, lengths in self.lengths.items()})

    def lines(self) -> Iterator[str]:
        kinds = {"unlabelled": self.unlabelled_texts, "with no entities": self.empty_texts}
        notes = [f"{count:,} {kind}" for kind, count in kinds.items() if count]
        yield f"Texts: {self.texts:,}{_in_brackets(notes)}"
        sizes = {
            label: [f"median length {median_low(lengths.elements())}", f"longest {max(lengths)}"]
            for label, lengths in self.lengths.items()
        }
        yield from _tally("Entities", self.entities, sizes)
        if self.inner_entities:
            yield f"Entities inside another: {self.inner_entities:,}"
        if self.sentiments:
            yield from _tally("Sentiments", self.sentiments, {})
        if self.core_entities:
            yield f"Core entities: {self.core_entities:,}"


def _tally(heading: str, counts: Counter[str], notes: dict[str, list[str]]) -> Iterator[str]:
    yield f"{heading}: {counts.total():,}"
    spellings = Counter(map(_plain, counts))
    for name, count in sorted(counts.items()):
        warnings = {
            f"rare: under {RARE}": count < RARE,
            "kept apart from the same name in another case or spelling": spellings[_plain(name)]
            > 1,
        }
        remarks = [*notes.get(name, ()), *(text for text, applies in warnings.items() if applies)]
        yield f"  {name}: {count:,}{_in_brackets(remarks)}"


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".。")


def _in_brackets(notes: list[str]) -> str:
    return f" ({', '.join(notes)})" if notes else ""

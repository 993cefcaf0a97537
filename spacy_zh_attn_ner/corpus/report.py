"""What a conversion read, repaired and dropped."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spacy_zh_attn_ner.corpus.record import Place, Record

_LISTED_PER_CAUSE = 10
_EXCERPT_LENGTH = 60


class CorpusError(ValueError):
    """The file cannot be converted. The message names the cause."""


def excerpt(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= _EXCERPT_LENGTH else f"{shown[:_EXCERPT_LENGTH]}..."


class Findings:
    """Places in the input, grouped by what was wrong there."""

    def __init__(self) -> None:
        self.by_cause: dict[str, list[tuple[Place, str]]] = defaultdict(list)

    def add(self, cause: str, place: Place, detail: str) -> None:
        self.by_cause[cause].append((place, detail))

    def __len__(self) -> int:
        return sum(map(len, self.by_cause.values()))

    def lines(self, heading: str) -> Iterator[str]:
        yield f"{heading}: {len(self):,}"
        for cause, cases in self.by_cause.items():
            yield f"  {cause}: {len(cases):,}"
            yield from (f"    {place}: {detail}" for place, detail in cases[:_LISTED_PER_CAUSE])
            if len(cases) > _LISTED_PER_CAUSE:
                yield f"    and {len(cases) - _LISTED_PER_CAUSE:,} more"


@dataclass
class Report:
    files_by_encoding: dict[str, list[Path]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # how the input was read
    texts: int = 0
    unlabelled_texts: int = 0
    dropped_texts: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    sentiments: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)  # annotations that are not entities
    repaired: Findings = field(default_factory=Findings)
    dropped: Findings = field(default_factory=Findings)
    doubtful: Findings = field(default_factory=Findings)

    def drop_text(self, cause: str, place: Place, detail: str) -> None:
        self.dropped_texts += 1
        self.dropped.add(cause, place, detail)

    def count(self, records: list[Record]) -> None:
        mentions = [mention for record in records for mention in record.mentions or ()]
        self.texts = len(records)
        self.unlabelled_texts = sum(record.mentions is None for record in records)
        self.entities = Counter(mention.label for mention in mentions if mention.label)
        self.sentiments = Counter(mention.sentiment for mention in mentions if mention.sentiment)

    def problems(self) -> str:
        doubts = self.doubtful.lines("Kept, but check") if self.doubtful else ()
        return "\n".join(
            [*self.repaired.lines("Repaired"), *self.dropped.lines("Dropped"), *doubts]
        )

    def __str__(self) -> str:
        unlabelled = f" ({self.unlabelled_texts:,} unlabelled)" if self.unlabelled_texts else ""
        sentiments = _tally("Sentiments", self.sentiments) if self.sentiments else ()
        texts = f"Texts: {self.texts:,}{unlabelled}"
        entities = _tally("Entities", self.entities)
        return "\n".join([*self._reading(), texts, *entities, *sentiments, self.problems()])

    def _reading(self) -> Iterator[str]:
        for encoding, (first, *others) in self.files_by_encoding.items():
            yield f"Read {first}{f' and {len(others):,} more' if others else ''} as {encoding}"
        yield from self.notes
        yield from (f"Ignored {kind}: {count:,}" for kind, count in self.ignored.items())


def _tally(heading: str, counts: Counter[str]) -> Iterator[str]:
    yield f"{heading}: {counts.total():,}"
    spellings = Counter(name.casefold() for name in counts)
    for name, count in sorted(counts.items()):
        twin = " (kept apart from the same name in another case)"
        yield f"  {name}: {count:,}{twin if spellings[name.casefold()] > 1 else ''}"

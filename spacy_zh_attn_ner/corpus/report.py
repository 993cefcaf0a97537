"""The report of what a conversion read, repaired and dropped."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from spacy_zh_attn_ner.corpus.record import Annotation
from spacy_zh_attn_ner.corpus.statistics import Statistics
from spacy_zh_attn_ner.files.source import Encodings, Location
from spacy_zh_attn_ner.util.errors import excerpt

_LISTED_PER_CAUSE = 10


def describe(mention: Annotation, text: str) -> str:
    found = text[max(mention.start, 0) : max(mention.end, 0)]
    return f"{mention.label} {excerpt(found)} ({mention.start}, {mention.end})"


class Problems:
    """Locations in the input, grouped by what was wrong there."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_cases: dict[str, list[tuple[Location, str]]] = defaultdict(list)

    def add(self, cause: str, location: Location, detail: str) -> None:
        self.counts[cause] += 1
        if self.counts[cause] <= _LISTED_PER_CAUSE:
            self.first_cases[cause].append((location, detail))

    def update(self, other: Problems) -> None:
        """Adds the problems of causes that this has not met."""
        self.counts.update(other.counts)
        self.first_cases.update(other.first_cases)

    def __len__(self) -> int:
        return self.counts.total()

    def lines(self, heading: str) -> Iterator[str]:
        yield f"{heading}: {len(self):,}"
        for cause, count in self.counts.items():
            yield f"  {cause}: {count:,}"
            yield from (f"    {location}: {detail}" for location, detail in self.first_cases[cause])
            if count > _LISTED_PER_CAUSE:
                yield f"    and {count - _LISTED_PER_CAUSE:,} more"


@dataclass
class Report:
    """What a conversion read, repaired, dropped and doubted. `str` gives it as users see it."""

    encodings: Encodings = field(default_factory=Encodings)
    notes: list[str] = field(default_factory=list)  # how the input was read
    dropped_texts: int = 0
    misplaced_spans: int = 0
    fields: dict[str, None] = field(default_factory=dict)  # the first that JSON rows had, in order
    contents: Statistics = field(default_factory=Statistics)
    ignored: Counter[str] = field(default_factory=Counter)  # annotations that are not entities
    repaired: Problems = field(default_factory=Problems)
    dropped: Problems = field(default_factory=Problems)
    doubtful: Problems = field(default_factory=Problems)

    def drop_text(self, cause: str, location: Location, detail: str) -> None:
        self.dropped_texts += 1
        self.dropped.add(cause, location, detail)

    def fields_seen(self) -> str:
        """A sentence that names the fields of a JSON file, for a refusal."""
        return f" Its fields are {', '.join(map(excerpt, self.fields))}." if self.fields else ""

    def problems(self) -> str:
        doubts = self.doubtful.lines("Kept, but check") if self.doubtful else ()
        return "\n".join(
            [*self.repaired.lines("Repaired"), *self.dropped.lines("Dropped"), *doubts]
        )

    def __str__(self) -> str:
        return "\n".join([*self.reading(), *self.contents.lines(), self.problems()])

    def reading(self) -> Iterator[str]:
        """Yields the lines that say how the input was read."""
        yield from self.encodings.summary()
        yield from self.notes
        yield from (f"Ignored {kind}: {count:,}" for kind, count in self.ignored.items())

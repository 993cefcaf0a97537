"""The labels and sentiments that a model knows, and the kinds of entity that its tags spell."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from spacy_zh_attn_ner.model import tags


@dataclass
class Codec:
    """A kind is a label or, with joint tags, a label and a sentiment. It only ever grows."""

    is_joint: bool
    labels: list[str] = field(default_factory=list)
    sentiments: list[str] = field(default_factory=list)
    #: Each kind's (label, sentiment), as indices. The sentiment is 0 where tags do not spell one.
    kinds: list[tuple[int, int]] = field(default_factory=list)

    @property
    def n_tags(self) -> int:
        return tags.count_tags(len(self.kinds))

    @property
    def n_head_classes(self) -> int:
        return 0 if self.is_joint else len(self.sentiments)

    @property
    def kinds_per_label(self) -> int:
        return max(1, len(self.sentiments)) if self.is_joint else 1

    @property
    def can_judge(self) -> bool:
        """Joint tags can spell a sentiment only beside a label."""
        return bool(self.sentiments and (self.labels or not self.is_joint))

    def learn(self, labels: Iterable[str], sentiments: Iterable[str] = ()) -> None:
        self.labels = list(dict.fromkeys([*self.labels, *labels]))
        self.sentiments = list(dict.fromkeys([*self.sentiments, *sentiments]))
        pairs = product(range(len(self.labels)), range(self.kinds_per_label))
        self.kinds = list(dict.fromkeys([*self.kinds, *pairs]))

    def kinds_of(self, label: str, sentiment: str | None) -> list[int]:
        """Those that are right for an entity. Without a sentiment, any of its label's is."""
        is_spelled = self.is_joint and sentiment is not None
        moods = (
            [self.sentiments.index(str(sentiment))] if is_spelled else range(self.kinds_per_label)
        )
        return [self.kinds.index((self.labels.index(label), mood)) for mood in moods]

    def recolourings(self) -> list[list[int]]:
        """For each sentiment that tags spell, what each kind becomes when it is given that one."""
        return [
            [self.kinds.index((label, mood)) for label, _ in self.kinds]
            for mood in range(self.kinds_per_label)
        ]

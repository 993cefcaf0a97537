"""The labels and sentiments that a model knows, and the entity types that its tags encode."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.edges import EdgeCounts
from spacy_zh_attn_ner.model.platt import PlattScaling
from spacy_zh_attn_ner.nn.network import Sizes


@dataclass
class LabelScheme:
    """The labels, sentiments and entity types, which only grow, with edge counts and calibration.

    An entity type is a label or, with joint tags, a label and a sentiment.
    """

    is_joint: bool
    labels: list[str] = field(default_factory=list)
    sentiments: list[str] = field(default_factory=list)
    #: Each type's (label, sentiment), as indices. Without joint tags the sentiment is 0.
    types: list[tuple[int, int]] = field(default_factory=list)
    edges: EdgeCounts = field(default_factory=EdgeCounts)
    #: The labels that mark common nouns, which the sentiment reads and does not mask.
    noun_labels: list[str] = field(default_factory=list)
    #: The calibration of each label that has one.
    scalings: dict[str, PlattScaling] = field(default_factory=dict)
    #: Whether it finds entities inside others, and the calibration of those.
    is_nested: bool = False
    inner_scalings: dict[str, PlattScaling] = field(default_factory=dict)

    @property
    def name_labels(self) -> list[str]:
        return [label for label in self.labels if label not in self.noun_labels]

    @property
    def n_tags(self) -> int:
        return tags.count_tags(len(self.types))

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.n_tags, 0 if self.is_joint else len(self.sentiments), self.is_nested)

    @property
    def types_per_label(self) -> int:
        return max(1, len(self.sentiments)) if self.is_joint else 1

    @property
    def has_sentiment(self) -> bool:
        """Whether it can give a sentiment, which joint tags do only beside a label."""
        return bool(self.sentiments and (self.labels or not self.is_joint))

    def add(self, labels: Iterable[str], sentiments: Iterable[str] = ()) -> None:
        self.labels = list(dict.fromkeys([*self.labels, *labels]))
        self.sentiments = list(dict.fromkeys([*self.sentiments, *sentiments]))
        pairs = product(range(len(self.labels)), range(self.types_per_label))
        self.types = list(dict.fromkeys([*self.types, *pairs]))

    def label_of(self, type_: int) -> str:
        return self.labels[self.types[type_][0]]

    def types_of(self, label: str, sentiment: str | None) -> list[int]:
        """The types that are right for an entity. Without a sentiment, all of its label's are."""
        indices: Iterable[int] = range(self.types_per_label)
        if self.is_joint and sentiment is not None:
            indices = [self.sentiments.index(sentiment)]
        return [self.types.index((self.labels.index(label), index)) for index in indices]

    def types_by_sentiment(self) -> list[list[int]]:
        """The type that has each type's label and each sentiment. Returns: (sentiment, type)"""
        return [
            [self.types.index((label, sentiment)) for label, _ in self.types]
            for sentiment in range(self.types_per_label)
        ]

"""Counts each entity's mentions, with its aliases and spellings merged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import NamedTuple

from spacy_zh_attn_ner.annotate.summary.posts import Post, Sighting
from spacy_zh_attn_ner.core_entities.grouping import short_forms_of
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.doc.boundaries import sentence_around
from spacy_zh_attn_ner.doc.extensions import NEGATIVE, POSITIVE
from spacy_zh_attn_ner.features.folding import ready_folding

#: An entity's id, or else its folded name. The other is empty.
type Key = tuple[str, str]


class Quote(NamedTuple):
    """A sentence, in three parts: before the mention, the mention, and after it."""

    certainty: float
    parts: tuple[str, str, str]


@dataclass(slots=True)
class Counts:
    """How often an entity is mentioned in some texts, and how."""

    texts: int = 0
    #: The texts of which it is a core entity.
    core: int = 0
    #: The mentions with each sentiment, or with None.
    sentiments: Counter[str | None] = field(default_factory=Counter)
    #: The most certain mention with each sentiment.
    quotes: dict[str | None, Quote] = field(default_factory=dict)

    @property
    def mentions(self) -> int:
        return self.sentiments.total()

    @property
    def net_sentiment(self) -> float | None:
        """Positive less negative mentions, as a share of those that have a sentiment."""
        judged = self.mentions - self.sentiments[None]
        return (self.sentiments[POSITIVE] - self.sentiments[NEGATIVE]) / judged if judged else None

    def add(self, text: str, mentions: list[Sighting]) -> None:
        """Counts the entity's mentions in one text."""
        self.texts += 1
        self.core += any(mention.is_core for mention in mentions)
        for start, end, _, _, sentiment, certainty, *_ in mentions:
            self.sentiments[sentiment] += 1
            if sentiment not in self.quotes or certainty > self.quotes[sentiment].certainty:
                first, stop = sentence_around(text, start, end)
                parts = text[first:start].lstrip(), text[start:end], text[end:stop].rstrip()
                self.quotes[sentiment] = Quote(certainty, parts)


@dataclass(slots=True)
class Entity:
    id: str
    total: Counts = field(default_factory=Counts)
    spellings: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    is_listed: bool = False
    by_group: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    #: The mentions on each day with each sentiment.
    by_day: Counter[tuple[date, str | None]] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0]

    def add(self, post: Post, mentions: list[Sighting]) -> None:
        self.total.add(post.text, mentions)
        if post.group is not None:
            self.by_group[post.group].add(post.text, mentions)
        for mention in mentions:
            self.spellings[post.text[mention.start : mention.end]] += 1
            self.labels[mention.label] += 1
            self.is_listed |= mention.is_listed
            if post.day:
                self.by_day[post.day, mention.sentiment] += 1


def tally(posts: Iterable[Post]) -> list[Entity]:
    """The entities, the most mentioned first.

    The posts wait on disk, since only the last may show that two spellings are one entity.
    """
    fold, spool = cache(ready_folding().name), Spool[Post]()
    labels: dict[str, set[str]] = defaultdict(set)
    ids: dict[str, set[str]] = defaultdict(set)
    for post in posts:
        spool.append(post)
        for mention in post.mentions:
            labels[name := fold(post.text[mention.start : mention.end])].add(mention.label)
            if mention.id:
                ids[name].add(mention.id)
    keys = _keys(labels, ids)
    entities: dict[Key, Entity] = {}
    for post in spool:
        by_key = defaultdict(list)
        for each in post.mentions:
            name = fold(post.text[each.start : each.end])
            by_key[(each.id, "") if each.id else keys[name]].append(each)
        for key, mentions in by_key.items():
            if key not in entities:
                entities[key] = Entity(key[0])
            entities[key].add(post, mentions)
    return sorted(entities.values(), key=lambda each: (-each.total.mentions, -each.total.texts))


def _keys(labels: Mapping[str, set[str]], ids: Mapping[str, set[str]]) -> dict[str, Key]:
    """The entity that each folded name stands for, where a mention has no id of its own."""
    short_forms, keys = short_forms_of(labels, aliases=ids), {}
    for name in labels:
        own = ids.get(short := short_forms.get(name, name), set())
        keys[name] = (min(own), "") if len(own) == 1 else ("", short)
    return keys

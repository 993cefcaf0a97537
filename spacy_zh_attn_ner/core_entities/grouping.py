"""Clusters the mentions that stand for one entity."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field

from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.folding import without_blanks

# A company may go by several such endings. Two places with one stem are two places.
_COMPANY = r"(?:技术|科技|控股|集团|股份)*(?:(?:有限|有限责任)?公司|集团|股份|控股)"
_LONG_FORM = re.compile(rf"(?P<stem>.{{2,24}}?)(?:(?P<company>{_COMPANY})|[省市县])")
_INTRODUCES = re.compile(r'\((?:以下简称|下称|简称)[为:]?[“"「]?')


@dataclass
class Cluster:
    """The mentions of one entity in a text."""

    #: The folded spellings, without spaces.
    names: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    #: The user's own name for it.
    shown_as: str | None = None

    @property
    def expected_count(self) -> float:
        """How many true mentions it is expected to have."""
        return sum(mention.confidence for mention in self.mentions)


def group(folded: str, mentions: Iterable[Mention], aliases: Mapping[str, str]) -> list[Cluster]:
    """Clusters mentions by their spelling, short forms, aliases and entity ids.

    folded: the folded text
    aliases: the name to show for each folded spelling
    """
    by_name: dict[str, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_name[without_blanks(folded[mention.start : mention.end])].append(mention)
    labels = {name: {mention.label for mention in named} for name, named in by_name.items()}
    short_forms = short_forms_of(labels, aliases)
    for long, short in _introduced(folded, by_name):
        if long not in aliases:
            short_forms[long] = short_forms.get(short, short)
    ids: dict[str, set[str]] = defaultdict(set)
    # What each spelling is known as, before ids have their say.
    known_as = {name: aliases.get(short := short_forms.get(name, name), short) for name in by_name}
    for name, named in by_name.items():
        ids[known_as[name]].update(mention.id for mention in named if mention.id)
    clusters: dict[tuple[str, str], Cluster] = defaultdict(Cluster)
    for name, named in by_name.items():
        known_ids = ids[known_as[name]]
        for mention in named:
            id_ = mention.id or (min(known_ids) if len(known_ids) == 1 else "")
            cluster = clusters[id_, "" if id_ else known_as[name]]
            cluster.mentions.append(mention)
            if name not in cluster.names:
                cluster.names.append(name)
                cluster.shown_as = cluster.shown_as or aliases.get(name)
    for cluster in clusters.values():
        cluster.mentions.sort()
    return list(clusters.values())


def _introduced(folded: str, by_name: Mapping[str, list[Mention]]) -> Iterator[tuple[str, str]]:
    """Each long name and the short one that the text gives it, as in 北京大学（简称北大）."""
    if phrases := list(_INTRODUCES.finditer(folded)):
        ending = {mention.end: name for name, named in by_name.items() for mention in named}
        starting = {mention.start: name for name, named in by_name.items() for mention in named}
        for phrase in phrases:
            if phrase.start() in ending and phrase.end() in starting:
                yield ending[phrase.start()], starting[phrase.end()]


def short_forms_of(labels: Mapping[str, Set[str]], aliases: Container[str]) -> dict[str, str]:
    """Maps long names to their short forms, as 华为公司 to 华为.

    The short form must occur too, and with the same label.

    labels: those that each folded name has
    """
    long_forms = defaultdict(list)
    for name, own in labels.items():
        form = None if name in aliases else _LONG_FORM.fullmatch(name)
        if form and not own.isdisjoint(labels.get(form["stem"], ())):
            long_forms[form["stem"]].append(form)
    return {
        form.string: stem
        for stem, forms in long_forms.items()
        for form in forms
        if len(forms) == 1 or all(each["company"] for each in forms)
    }

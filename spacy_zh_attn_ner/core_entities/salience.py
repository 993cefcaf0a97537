"""The features that show how far a text is about an entity."""

from math import log
from typing import NamedTuple

from spacy_zh_attn_ner.core_entities.grouping import Cluster
from spacy_zh_attn_ner.features.folding import without_blanks

# Only the likeliest clusters are scored, so the cost stays linear in the text's length.
MAX_CANDIDATES = 30


class Salience(NamedTuple):
    """The salience features of one entity, or the weight of each feature."""

    bias: float
    log_mentions: float
    log_share: float
    log_top_confidence: float
    top_confidence: float
    log_occurrences: float
    in_title: float
    title_confidence: float
    log_first_offset: float
    spread: float
    log_text_length: float
    one_character: float
    log_length: float
    within_rival: float


#: What a model uses until it has met articles with core entities, and where fitting starts.
#: They lie between common sense and a fit of the `news` model's entities to Sohu's articles.
PRIOR = Salience(
    bias=-1.5,
    log_mentions=0.6,
    log_share=0.5,
    log_top_confidence=0.4,
    top_confidence=0.0,
    log_occurrences=1.1,
    in_title=1.0,
    title_confidence=0.0,
    log_first_offset=-0.2,
    spread=0.0,
    log_text_length=-0.8,
    one_character=-4.0,
    log_length=0.4,
    within_rival=-2.0,
)


def salience_features(folded: str, clusters: list[Cluster]) -> list[tuple[Cluster, Salience]]:
    """The likeliest clusters, each with its features. The first of several lines is the title."""
    by_count = sorted(((each.expected_count, each) for each in clusters), key=lambda pair: -pair[0])
    total = sum(expected_count for expected_count, _ in by_count)
    candidates = by_count[:MAX_CANDIDATES]
    text = without_blanks(folded)
    title_end = _title_end(folded)
    title = without_blanks(folded[:title_end])
    counts = {name: max(1, text.count(name)) for _, each in candidates for name in each.names}

    def features(expected_count: float, cluster: Cluster) -> Salience:
        mentions, name = cluster.mentions, max(cluster.names, key=counts.__getitem__)
        top = max(mention.confidence for mention in mentions)
        rivals = (n for other, n in counts.items() if name in other and other not in cluster.names)
        return Salience(
            bias=1.0,
            log_mentions=log(expected_count),
            log_share=log(expected_count / total),
            log_top_confidence=log(top),
            top_confidence=top,
            log_occurrences=log(counts[name]),
            in_title=any(name in title for name in cluster.names),
            title_confidence=max(m.confidence if m.end <= title_end else 0.0 for m in mentions),
            log_first_offset=log(1 + mentions[0].start / 10),
            spread=(mentions[-1].start - mentions[0].start) / len(folded),
            log_text_length=log(len(folded) / 1000),
            one_character=len(name) == 1,
            log_length=log(len(name)),
            within_rival=min(1.0, max(rivals, default=0) / counts[name]),
        )

    return [
        (cluster, features(expected_count, cluster))
        for expected_count, cluster in candidates
        if expected_count
    ]


def _title_end(folded: str) -> int:
    text = folded.rstrip("\n \0")
    return max(0, text.find("\n", len(text) - len(text.lstrip("\n \0"))))

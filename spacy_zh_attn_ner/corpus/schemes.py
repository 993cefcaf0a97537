"""Finds the entities that tags mark, whichever of BIO, IOB1, BIOES, BMES and BILUO a file uses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Problems, Report
from spacy_zh_attn_ner.corpus.tags import OUTSIDE, UNREADABLE, Sentence, Tag
from spacy_zh_attn_ner.corpus.words import join_tokens
from spacy_zh_attn_ner.util.errors import excerpt

# No prefix has two meanings among these schemes, so one table reads them all.
_OPENS = frozenset("BSU")
_CLOSES = frozenset("ELSU")


class TagDecoder:
    """Turns one file's sentences into records.

    An unmarked edge is a repair only if the scheme marks such edges, which the whole file shows.
    """

    def __init__(self) -> None:
        self._prefixes: Counter[str] = Counter()
        self._touching = 0  # entities that start right after one with their label
        self._unopened, self._unclosed = Problems(), Problems()

    def decode(self, sentence: Sentence, *, are_words: bool = False) -> Record:
        text, offsets = join_tokens(sentence.tokens, are_words=are_words)
        self._prefixes.update(tag.prefix for tag in sentence.tags)
        self._touching += sum(
            right.prefix == "B" and left.label == right.label
            for left, right in pairwise(sentence.tags)
        )
        mentions = []
        for first, last in _entity_bounds(sentence.tags):
            tags, location = sentence.tags[first : last + 1], sentence.location_of(first)
            start, end = offsets[first][0], offsets[last][1]
            quote = text[start:end]
            if UNREADABLE in tags:
                mentions.append(Annotation(location, start, end, quote=quote))
                continue
            detail = f"{tags[0].label} {excerpt(quote)}"
            if tags[0].prefix not in _OPENS:
                self._unopened.add("entity starts with a stray inside or end tag", location, detail)
            elif tags[-1].prefix not in _CLOSES:
                self._unclosed.add("entity never closes", location, detail)
            sentiment = next((tag.sentiment for tag in tags if tag.sentiment), None)
            mentions.append(Annotation(location, start, end, tags[0].label, quote, sentiment))
        return Record(sentence.location, text, mentions)

    def report_repairs(self, report: Report) -> None:
        """Adds the repairs to the report, once every sentence is decoded."""
        prefixes = self._prefixes
        # One stray E- does not make a BIO file BIOES.
        marks_ends = 2 * sum(prefixes[prefix] for prefix in "MEL") >= max(prefixes["B"], 1)
        # IOB1 has B- only where two entities of one label touch.
        is_iob1 = not marks_ends and 0 < self._touching == prefixes["B"]
        if not is_iob1:
            report.repaired.update(self._unopened)
        if marks_ends:
            report.repaired.update(self._unclosed)


def _entity_bounds(tags: Sequence[Tag]) -> Iterator[tuple[int, int]]:
    first = 0
    for index, (tag, following) in enumerate(pairwise([*tags, OUTSIDE])):
        if tag == OUTSIDE:
            first = index + 1
        elif not _continues(tag, following):
            yield first, index
            first = index + 1


def _continues(left: Tag, right: Tag) -> bool:
    """Whether two tags are in one entity. An unreadable tag joins any it might belong to."""
    if right == OUTSIDE or left.prefix in _CLOSES or right.prefix in _OPENS:
        return False
    return left.label == right.label or UNREADABLE in (left, right)

"""Settles whether a file's spans end after their last character (exclusive), or on it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import chain

from spacy_zh_attn_ner.corpus.offsets import ASTRAL_OR_CRLF
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.word_edges import ends_name
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

_SPANS_SAMPLED = 2_000
# Word edges mislead for up to one span in ten, so this many must agree to count as one proof.
_PROOF = 3


class Ends(StrEnum):
    """The values of `--ends`."""

    AUTO = "auto"
    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"


class _Evidence:
    """What the spans show. Each distinct span counts once, since a repeat adds nothing."""

    def __init__(self) -> None:
        self.quotes: Counter[Ends] = Counter()
        self.edges: Counter[Ends] = Counter()  # an empty span, or one at the end of its text
        self.words: Counter[Ends] = Counter()
        self.unquoted: set[str] = set()
        self.example = ""

    def add(self, mention: Annotation, text: str, plain_length: int) -> None:
        """Weighs a span. Beyond `plain_length`, tools count a text's offsets in different ways."""
        start, end, later = mention.start, mention.end, mention.inclusive_end or 0
        if mention.quote is not None:
            self.quotes.update(filter(None, [_shown_by_quote(mention, text)]))
            return
        key = f"{text[max(start, 0) : later]} {end - start}"
        if not 0 <= start < later or end > plain_length or key in self.unquoted:
            return
        self.unquoted.add(key)
        if (end <= start) != (later > len(text)):
            self.edges[Ends.INCLUSIVE if end <= start else Ends.EXCLUSIVE] += 1
        elif later == end + 1 <= len(text) and (is_last := ends_name(text, start, end)) is not None:
            self.words[Ends.INCLUSIVE if is_last else Ends.EXCLUSIVE] += 1
            if is_last and not self.example:
                self.example = (
                    f" At {mention.location}, {describe(mention, text)} would then be "
                    f"{excerpt(text[start:later])}."
                )

    def weight(self, ends: Ends) -> int:
        return _PROOF * (self.quotes[ends] + self.edges[ends]) + self.words[ends]

    def verdict(self, first: Record) -> tuple[Ends, str]:
        """How to read the ends, and the report's line on why."""
        inclusive, exclusive = self.weight(Ends.INCLUSIVE), self.weight(Ends.EXCLUSIVE)
        if self.quotes and not self.unquoted:
            ends = Ends.INCLUSIVE if inclusive > exclusive else Ends.EXCLUSIVE
            return ends, f"Ends are {ends}, as the spans' texts show"
        if inclusive >= _PROOF * max(exclusive, 1):
            return Ends.INCLUSIVE, "Ends are inclusive, as the edges of texts and words show"
        runs_past = self.edges[Ends.EXCLUSIVE] and not self.edges[Ends.INCLUSIVE]
        if 2 * inclusive >= exclusive + _PROOF and not runs_past:
            raise CorpusError(
                f"{first.location.path} does not settle whether its spans' ends are inclusive."
                f"{self.example} Pass --ends inclusive or --ends exclusive."
            )
        if exclusive > _PROOF * inclusive:
            return Ends.EXCLUSIVE, "Ends are exclusive, as the edges of texts and words show"
        return Ends.EXCLUSIVE, (
            "Ends are read as exclusive, but the file does not settle it. If they are inclusive, "
            f"pass --ends inclusive.{self.example}"
        )


def settle_ends(records: Iterable[Record], ends: Ends, report: Report) -> Iterator[Record]:
    """Gives each span an exclusive end, going by `ends` or else by the file's first spans."""
    records, head, evidence, count = iter(records), Spool(), _Evidence(), 0
    for record in records:
        head.append(record)
        if spans := [m for m in record.mentions or () if m.label and m.inclusive_end is not None]:
            odd = ASTRAL_OR_CRLF.search(record.text)
            for mention in spans[: _SPANS_SAMPLED - count]:
                evidence.add(mention, record.text, odd.start() if odd else len(record.text))
        elif record.mentions and not count and len(head) >= _SPANS_SAMPLED:
            break  # This format leaves no doubt.
        if (count := count + len(spans)) >= _SPANS_SAMPLED:
            break
    if count and ends == Ends.AUTO:
        ends, reason = evidence.verdict(record)
        report.notes.append(reason)
    # In an exclusive file, one or two texts that run on by a character are more likely mistakes.
    is_mixed = ends == Ends.INCLUSIVE or evidence.quotes[Ends.INCLUSIVE] >= min(
        _PROOF, evidence.quotes[Ends.EXCLUSIVE]
    )
    for record in chain(head, records):
        if any(mention.inclusive_end is not None for mention in record.mentions or ()):
            mentions = [
                _settle(mention, record.text, ends, is_mixed, report)
                for mention in record.mentions or ()
            ]
            record = replace(record, mentions=mentions)
        yield record


def _settle(
    mention: Annotation, text: str, ends: Ends, is_mixed: bool, report: Report
) -> Annotation:
    if mention.inclusive_end is None:
        return mention
    own = (is_mixed and _shown_by_quote(mention, text)) or ends
    end = mention.inclusive_end if own == Ends.INCLUSIVE else mention.end
    settled = replace(mention, end=end, inclusive_end=None)
    if ends not in (own, Ends.AUTO):
        report.repaired.add(
            f"end that was {own}, not {ends}", mention.location, describe(settled, text)
        )
    return settled


def _shown_by_quote(mention: Annotation, text: str) -> Ends | None:
    # A tool that counts CRLF as one character would seem to give an inclusive end.
    if not mention.quote or "\r\n" in mention.quote or mention.start < 0:
        return None
    if not text.startswith(mention.quote, mention.start):
        return None
    readings = {mention.inclusive_end: Ends.INCLUSIVE, mention.end: Ends.EXCLUSIVE}
    return readings.get(mention.start + len(mention.quote))

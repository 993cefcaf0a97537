"""Refuses a file whose offsets count from 1, or count tokens where characters are expected."""

from collections.abc import Iterable, Iterator, Sequence

from spacy_zh_attn_ner.corpus.json_rows import RawSpan
from spacy_zh_attn_ner.corpus.offsets import ASTRAL_OR_CRLF
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report, describe
from spacy_zh_attn_ner.corpus.word_edges import word_starts
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

_SPANS_SAMPLED = 200
_ROWS_SAMPLED = 50
# A name's start falls inside one of jieba's words now and then, so it takes this many to one.
_ODDS = 3


def check_origin(records: Iterable[Record], report: Report) -> Iterator[Record]:
    """Passes the records on, unless their first spans start a character after words do."""
    records, from_zero, count = iter(records), 0, 0
    from_one: dict[str, tuple[Location, str]] = {}  # A repeated name adds nothing.
    for record in records:
        yield record
        text, mentions = record.text, [m for m in record.mentions or () if m.label]
        if any(mention.start == 0 for mention in mentions):
            yield from records
            return
        # Other ways to count an emoji or a line break also move the spans after it.
        plain_length = odd.start() if (odd := ASTRAL_OR_CRLF.search(text)) else len(text)
        for mention in mentions[: _SPANS_SAMPLED - count]:
            start, end = mention.start, mention.end
            if mention.quote is None and 0 < start <= plain_length:
                edges = word_starts(text, start, end)
                from_zero += start in edges and start - 1 not in edges
                if start not in edges and start - 1 in edges and edges & {end - 1, end}:
                    name = text[start - 1 : min(edges & {end - 1, end})]
                    detail = f"{describe(mention, text)} would be {excerpt(name)}"
                    from_one.setdefault(name, (mention.location, detail))
        if (count := count + len(mentions)) >= _SPANS_SAMPLED:
            break
    if len(from_one) > _ODDS * from_zero:
        location, detail = next(iter(from_one.values()))
        if len(from_one) > 1:
            raise CorpusError(
                f"{location}: the offsets seem to count from 1, so that {detail}. They must count "
                'from 0. If they do, give each span its "text".'
            )
        report.doubtful.add("offsets may count from 1, and are read from 0", location, detail)
    yield from records


class OffsetUnit:
    """What the offsets count, in the first rows that have both a text and its words."""

    def __init__(self) -> None:
        self._as_characters = 0
        self._as_tokens: list[Location] = []

    def add(
        self, spans: Sequence[RawSpan], text: str, tokens: Sequence[str], location: Location
    ) -> None:
        """Weighs a row: token offsets stay within the tokens, and character offsets cut none."""
        if self._as_characters + len(self._as_tokens) >= _ROWS_SAMPLED:
            self.check()
            return
        edges, end = set(), 0
        for token in tokens:
            if (start := text.find(token, end)) >= 0:
                edges |= {start, end := start + len(token)}
        if any((span.end or 0) > len(tokens) for span in spans):
            self._as_characters += 1
        elif not all(_fits(span, text, edges) for span in spans if span.is_whole):
            self._as_tokens.append(location)

    def check(self) -> None:
        if len(self._as_tokens) > self._as_characters:
            raise CorpusError(
                f"{self._as_tokens[0]}: the offsets seem to count the row's tokens, but beside a "
                "text they must count its characters. Remove the text to have them count tokens, "
                "or remove the tokens if they do count characters."
            )


def _fits(span: RawSpan, text: str, edges: set[int]) -> bool:
    if span.quote:
        return text.startswith(span.quote, span.start)
    return span.start in edges and not edges.isdisjoint([span.end, span.inclusive_end])

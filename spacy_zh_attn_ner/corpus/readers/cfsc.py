"""CFSC: one JSON array with a row for each target, which repeats its sentence."""

from collections.abc import Iterator

from spacy_zh_attn_ner.corpus.json_rows import lower_keys, parse_span, read_array
from spacy_zh_attn_ner.corpus.record import Mention, Record
from spacy_zh_attn_ner.corpus.report import Report, excerpt
from spacy_zh_attn_ner.corpus.source import Source

LABEL = "TARGET"
_FIELDS = {"from": "start", "to": "end", "term": "text", "polarity": "sentiment"}


def read(source: Source, report: Report) -> Iterator[Record]:
    targets: dict[str, list[Mention]] = {}
    for place, value in read_array(source, report):
        row = lower_keys(value) if isinstance(value, dict) else {}
        if not isinstance(text := row.get("sentence"), str) or not text.strip():
            report.drop_text('row has no "sentence"', place, excerpt(value))
            continue
        span = {ours: row.get(theirs) for theirs, ours in _FIELDS.items()} | {"label": LABEL}
        targets.setdefault(text, []).append(parse_span(span, text, place, report))
    return (Record(mentions[0].place, text, mentions) for text, mentions in targets.items())

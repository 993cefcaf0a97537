"""Reads spans from JSON by their shape: objects, lists of values, or objects keyed by label."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import RawSpan, as_name, as_offset
from spacy_zh_attn_ner.corpus.keys import fields, has_role, value_of
from spacy_zh_attn_ner.corpus.passages import Passage, is_list_of
from spacy_zh_attn_ner.corpus.words import HAN
from spacy_zh_attn_ner.doc.extensions import SENTIMENTS
from spacy_zh_attn_ner.files.json_rows import JsonObject

#: The label of a sentiment's target, if it has none of its own.
TARGET = "TARGET"
_BRAT_ID = re.compile(r"T\d+")
_MOST_NAMES = 4  # an id, a label, a text and a sentiment


def read_spans(value: Any, passage: Passage, label: str | None = None) -> Iterator[RawSpan]:
    """The spans in a field's value. `label` serves those that have none of their own."""
    if isinstance(value, dict) and not is_span(value):
        for key, inner in value.items():
            yield from _under_key(key, inner, passage)
        return
    is_one_span = not isinstance(value, list) or (value and type(value[0]) is int)
    for item in [value] if is_one_span else value:
        for span in (_from_object if isinstance(item, dict) else _from_values)(item, passage):
            is_target = span.sentiment or (isinstance(item, dict) and "term" in item)
            default = label or (TARGET if is_target else None)
            yield span._replace(written=item, label=span.label or default)


def _under_key(key: str, value: Any, passage: Passage) -> Iterator[RawSpan]:
    """Reads `{LABEL: {NAME: offsets}}`, `{LABEL: spans}` or `{"entities": spans}`."""
    if isinstance(value, dict) and not is_span(value):
        for quote, offsets in value.items():
            written = {key: {quote: offsets}}
            for span in _locate_all(offsets, passage):
                yield span._replace(written=written, label=as_name(key), quote=quote or None)
    elif value is not None:
        for span in read_spans(value, passage):
            is_own_text = span.start is not None and passage.text.startswith(key, span.start)
            is_label = not (span.label or is_own_text or has_role(key, "spans"))
            yield span._replace(label=as_name(key)) if is_label else span


def is_span(item: JsonObject) -> bool:
    # As a key, "position" or "name" may be a label, with an object of names under it.
    return not isinstance(value_of(item, "start"), dict | list | None) or bool(_label_of(item))


def _label_of(item: JsonObject) -> str | None:
    values = (value for _, value in fields(item, "label"))
    return next(filter(None, (as_name(v[0] if is_list_of(v, str) else v) for v in values)), None)


def _from_object(item: JsonObject, passage: Passage) -> Iterator[RawSpan]:
    own_label, own_quote = _label_of(item), _quote_of(item)
    names = [(key, value) for key, value in fields(item, "name") if value and type(value) is str]
    has_end, sentiment = value_of(item, "end") is not None, value_of(item, "sentiment")
    for span in _locate_all(_offsets_of(item), passage):
        label, quote = own_label, span.quote or own_quote
        for key, value in names:
            # Beside a label, a Chinese "entity" is the span's text even if the offsets miss it.
            is_named = label and key.lower() == "entity" and HAN.search(value)
            if not quote and (is_named or passage.has_near(value, span.start)):
                quote = value
            elif not label and value != quote and key.lower() in ("name", "entity"):
                label = as_name(value)
        if quote and passage.token_offsets and not passage.has_near(quote, span.start):
            quote = quote.replace(" ", "")  # which stood between its tokens
        if span.start is not None and span.end is None and quote and not has_end:
            span = span._replace(end=span.start + len(quote))
        yield span._replace(label=label, quote=quote, sentiment=sentiment)


def _quote_of(item: JsonObject) -> str | None:
    quotes = (value for _, value in fields(item, "quote") if isinstance(value, str | int | float))
    return next((str(quote) for quote in quotes if quote), None)


def _offsets_of(item: JsonObject) -> Any:
    """The object itself if it has a start, or else the value that holds its offsets."""
    if value_of(item, "start") is None:
        for key, value in fields(item, "offsets"):
            # W2NER's "index" lists every token, so that two numbers are no start and end.
            if key.lower() == "index" and is_list_of(value, int, float, str):
                return tuple(value)
            if isinstance(value, list | dict):
                return value
            if type(value) is int and key.lower() != "index":
                return item | {"start": value}
    return item


def _from_values(item: Any, passage: Passage) -> Iterator[RawSpan]:
    """Reads a list of two offsets and some names, in any order."""
    values = item if isinstance(item, list) else [item]
    first, stop = _place_of_offsets(values)
    offsets = values[first] if stop == first + 1 else values[first:stop]
    names = [name for value in values[:first] + values[stop:] if (name := as_name(value))]
    del names[_MOST_NAMES:]
    if len(names) > 1 and first > 0 and (_BRAT_ID.fullmatch(names[0]) or names[0].isdecimal()):
        del names[0]
    sentiment = next((name for name in names[1:] if name.lower() in SENTIMENTS), None)
    for span in _locate_all(offsets, passage):
        # A single name after the offsets is the label, even if the text is the same word.
        quote = _quote_among(names, span, passage) if len(names) > 1 or first > 0 else None
        others = [name for name in names if name != quote] or names[1:]
        yield span._replace(label=next(iter(others), None), quote=quote, sentiment=sentiment)


def _place_of_offsets(values: list[Any]) -> tuple[int, int]:
    """The slice that holds the offsets: two numbers, a list, or two numbers written as strings."""
    pairs = [n for n, pair in enumerate(pairwise(map(as_offset, values))) if None not in pair]
    numbers = [n for n in pairs if str not in map(type, values[n : n + 2])]
    if not numbers:
        for n, value in enumerate(values):
            if isinstance(value, list | dict):
                return n, n + 1
    first = next(iter(numbers or pairs), 0)
    return first, first + 2


def _quote_among(names: list[str], span: RawSpan, passage: Passage) -> str | None:
    start = span.start or 0
    found = [name for name in reversed(names) if passage.text.startswith(name, start)]
    if not found and len(names) > 1:
        found = [name for name in reversed(names) if passage.has_near(name, start)]
    return next(iter(found), None)


def _locate_all(offsets: Any, passage: Passage) -> list[RawSpan]:
    """A span with no label for each place that `offsets` gives."""
    places = offsets if is_list_of(offsets, list, dict) else [offsets]
    return [_locate(place, passage) for place in places]


def _locate(place: Any, passage: Passage) -> RawSpan:
    if isinstance(place, dict):
        start, end = as_offset(value_of(place, "start")), as_offset(value_of(place, "end"))
        length = as_offset(value_of(place, "length"))
        if start is not None and end is None and length is not None:
            return _between(start, start + length, passage)._replace(inclusive_end=None)
        return _between(start, end, passage)._replace(quote=_quote_of(place))
    if isinstance(place, list) and len(place) == 2:
        return _between(as_offset(place[0]), as_offset(place[1]), passage)
    return _covering(place, passage) if isinstance(place, list | tuple) else RawSpan(place)


def _covering(place: Sequence[Any], passage: Passage) -> RawSpan:
    """The span of a list that has the index of each of its tokens."""
    indexes = [index for index in map(as_offset, place) if index is not None]
    if not 0 < len(indexes) == len(place):
        return RawSpan(place)
    first, last = min(indexes), max(indexes)
    has_gaps = last - first + 1 != len(indexes)
    return RawSpan(place, passage.start_of(first), passage.end_of(last), has_gaps=has_gaps)


def _between(start: int | None, end: int | None, passage: Passage) -> RawSpan:
    if start is None or end is None:
        return RawSpan(None, None if start is None else passage.start_of(start))
    return RawSpan(None, passage.start_of(start), passage.end_of(end - 1), passage.end_of(end))

"""Finds the field of a JSON row that holds its annotation, and tells spans from tags."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from spacy_zh_attn_ner.corpus.json_rows import Span, as_name
from spacy_zh_attn_ner.corpus.keys import fields, has_role, value_of
from spacy_zh_attn_ner.corpus.limits import MAX_FIELDS_SEARCHED
from spacy_zh_attn_ner.corpus.passages import Passage, find_tokens, is_list_of
from spacy_zh_attn_ner.corpus.shapes import is_span, read_spans
from spacy_zh_attn_ner.corpus.tags import Sentence, are_tags, parse_tag
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import RowError

_CLASSIFYING_PROMPT = re.compile(r"\[.*\]$")  # UIE's 情感倾向[正向,负向]
# Under these, a shape that looks like entities is a model's guess, or is not entities.
_NOT_GOLD = re.compile(r"pred|chunk|seg|pos\b|pos_|^input_|^title_")


class Found(NamedTuple):
    """A row's annotation, as spans or as tags. With neither, the row is unlabelled."""

    key: str | None = None  # the field, if entities could be read from it
    spans: list[Span] | None = None
    sentence: Sentence | None = None
    is_partial: bool = False  # whether other rows may have more of the same text's spans


def find_annotation(
    row: JsonObject, passage: Passage, location: Location, own_key: str | None
) -> Found:
    """The first field whose entities can be read, or else the first with any spans.

    `own_key` is a key that is no synonym, under which earlier rows had their entities.
    """
    prompt = as_name(value_of(row, "prompt")) if "result_list" in row else None
    if prompt and _CLASSIFYING_PROMPT.search(prompt):
        return Found(key="result_list", is_partial=True)
    fallback = Found()
    for key, value in _candidates(row):
        if sentence := _as_tags(key, value, row, passage, location):
            return Found(key, sentence=sentence)
        if _is_text_class(key, value):
            continue
        is_known = key == own_key or has_role(key, "spans")
        if is_known and not isinstance(value, list | dict):
            raise RowError("row's spans are not a list")
        spans = list(read_spans(value, passage, prompt))
        is_readable = any(span.is_whole for span in spans)
        if is_readable and (is_known or all(_is_entity(span, passage) for span in spans)):
            return Found(key, spans, is_partial=bool(prompt))
        # spaCy writes "spans": {} for a doc with no span groups, and "tags" may be a post's topics.
        if not is_known or (key, value) in (("spans", {}), ("tags", [])):
            continue
        if fallback.spans is None or any(span.start is not None for span in spans):
            fallback = Found(spans=spans, is_partial=bool(prompt))
    return _as_one_span(row, passage) or fallback


def _candidates(row: JsonObject) -> Iterator[tuple[str, Any]]:
    """The fields that are named as annotation. If none is a list or an object, then any that is."""
    yield from (known := list(fields(row, "spans")))
    if all(_is_text_class(key, value) for key, value in known):
        for key, value in islice(row.items(), MAX_FIELDS_SEARCHED):
            is_other = has_role(key, "spans", "text", "tokens", "other") or _NOT_GOLD.search(key)
            if isinstance(value, list | dict) and not is_other:
                yield key, value


def _is_text_class(key: str, value: Any) -> bool:
    """Whether a "label" is the class of the whole text. doccano keeps spans under that key."""
    classes = value if isinstance(value, list) and value else [value]
    is_flat = not any(isinstance(each, list | dict) for each in classes)
    return is_flat and key not in ("spans", "entities", "ents")


def _is_entity(span: Span, passage: Passage) -> bool:
    """Whether a span under an unknown key is surely an entity: it must name its own label."""
    names_label = isinstance(span.written, dict) or (
        isinstance(span.written, list) and str in map(type, span.written)
    )
    label = span.label or ""
    is_label = not label.isdecimal() and not passage.has_near(label, span.start)
    return span.is_whole and names_label and is_label


def _as_tags(
    key: str, value: Any, row: JsonObject, passage: Passage, location: Location
) -> Sentence | None:
    cells = value.split() if isinstance(value, str) else value
    if not is_list_of(cells, str, int):
        return None
    tokens = find_tokens(row, passage.text, len(cells))
    if is_list_of(cells, int) and has_role(key, "spans"):
        if "ner" in key or (tokens and (passage.token_offsets or len(cells) > 2)):
            raise RowError("tags are numbers: replace them with their names, such as O and B-PER")
    elif are_tags(cells) and tokens:
        tags = [parse_tag(str(cell)) for cell in cells]
        return Sentence(location, tokens, tags, [location.line] * len(tags))
    elif are_tags(cells) and len(cells) > 1 and has_role(key, "spans"):
        raise RowError("row has more or fewer tags than characters or tokens")
    return None


def _as_one_span(row: JsonObject, passage: Passage) -> Found | None:
    """Reads a row that is itself a span, beside the whole of its text."""
    own = {key: value for key, value in row.items() if not has_role(key, "text", "tokens")}
    if not is_span(own):
        return None
    for key, _ in fields(own, "start"):
        spans = list(read_spans(own, passage))
        if any(span.label or span.quote for span in spans):
            is_read = any(span.is_whole for span in spans)
            return Found(key if is_read else None, spans, is_partial=True)
    return None

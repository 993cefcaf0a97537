"""Finds the field of a JSON row that holds its annotation, and tells spans from tags."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from spacy_zh_attn_ner.corpus.json_rows import RawSpan, as_name
from spacy_zh_attn_ner.corpus.keys import fields, has_role, value_of
from spacy_zh_attn_ner.corpus.limits import MAX_FIELDS_SEARCHED
from spacy_zh_attn_ner.corpus.passages import Passage, find_tokens, is_list_of
from spacy_zh_attn_ner.corpus.schemes import TagDecoder
from spacy_zh_attn_ner.corpus.shapes import is_span, read_spans
from spacy_zh_attn_ner.corpus.tags import Sentence, are_tags, parse_tag
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import CorpusError, RowError, excerpt

_CLASSIFYING_PROMPT = re.compile(r"\[.*\]$")  # UIE's 情感倾向[正向,负向]
# Under these, a shape that looks like entities is a model's guess, or is not entities.
_NOT_GOLD = re.compile(r"pred|chunk|seg|pos\b|pos_|^input_|^title_|relation|trigger")


class Found(NamedTuple):
    """A row's annotation, as spans or as tags. With neither, the row is unlabelled."""

    key: str | None = None  # the field, if entities could be read from it
    spans: list[RawSpan] | None = None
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

    def read(key: str) -> Found:
        value = row[key]
        if sentence := _as_tags(key, value, row, passage, location):
            return Found(key, sentence=sentence)
        if _is_text_class(key, value):
            return Found()
        is_known = key == own_key or has_role(key, "spans")
        if is_known and not isinstance(value, list | dict):
            raise RowError("row's spans are not a list")
        spans = list(read_spans(value, passage, prompt))
        is_readable = any(span.is_whole for span in spans)
        if is_readable and (is_known or all(_is_entity(span, passage) for span in spans)):
            return Found(key, spans, is_partial=bool(prompt))
        # spaCy writes "spans": {} for a doc with no span groups, and "tags" may be a post's topics.
        if not is_known or (key, value) in (("spans", {}), ("tags", [])):
            return Found()
        return Found(spans=spans, is_partial=bool(prompt))

    named = [key for key, _ in fields(row, "spans")]
    keys = [*named, *_unnamed_keys(row)]
    for n, key in enumerate(keys if all(_is_text_class(k, row[k]) for k in named) else named):
        if (found := read(key)).key:
            for later in keys[n + 1 :]:
                with suppress(RowError):  # such as the same tags again, as numbers
                    _check_agreement(found, read(later), passage.text, location)
            return found
        if fallback.spans is None or any(span.start is not None for span in found.spans or ()):
            fallback = found
    return _as_one_span(row, passage) or fallback


def _unnamed_keys(row: JsonObject) -> Iterator[str]:
    """The keys of the lists and objects that may be annotation, though they are not named so."""
    for key, value in islice(row.items(), MAX_FIELDS_SEARCHED):
        is_other = has_role(key, "spans", "text", "tokens", "other") or _NOT_GOLD.search(key)
        if isinstance(value, list | dict) and not is_other:
            yield key


def _check_agreement(first: Found, second: Found, text: str, location: Location) -> None:
    """Refuses a row whose second field has entities that reading only the first would lose."""
    if second.key is None:
        return
    # A field of another name may give the same entities finer labels.
    with_labels = has_role(second.key, "spans")
    # "ents" may be a model's, so it may not have more than the other field either.
    if not any(
        theirs == ours if first.key == "ents" else theirs <= ours
        for ours in _entities(first, text, with_labels)
        for theirs in _entities(second, text, with_labels)
    ):
        raise CorpusError(
            f"{location}: the fields {excerpt(first.key)} and {excerpt(second.key)} hold different "
            "entities, and only one field is read. Remove one, or join them into one list."
        )


def _entities(found: Found, text: str, with_labels: bool) -> Iterator[Counter[tuple[str, Any]]]:
    """A field's names and labels, under each reading of its ends. Tags may leave out spaces."""
    record = found.sentence and TagDecoder().decode(found.sentence)
    text, spans = (record.text, record.mentions) if record else (text, found.spans)
    for is_inclusive in (False, True):
        yield Counter(
            (
                "".join(
                    text[span.start : (is_inclusive and span.inclusive_end) or span.end].split()
                ),
                with_labels and span.label,
            )
            for span in spans or ()
            if span.label and span.start is not None
        )


def _is_text_class(key: str, value: Any) -> bool:
    """Whether a "label" is the class of the whole text. doccano keeps spans under that key."""
    classes = value if isinstance(value, list) and value else [value]
    is_flat = not any(isinstance(each, list | dict) for each in classes)
    return is_flat and key not in ("spans", "entities", "ents")


def _is_entity(span: RawSpan, passage: Passage) -> bool:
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

"""What we keep in `Doc.user_data`: the extensions, gold core entities and the format version."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TypedDict

from spacy.tokens import Doc, Span

SPAN_ATTRIBUTES = ("confidence", "sentiment", "sentiment_scores")
#: The usual classes of `span._.sentiment`. A corpus may have others.
SENTIMENTS = POSITIVE, NEGATIVE, NEUTRAL = "positive", "negative", "neutral"
CORPUS_FORMAT_KEY = "zh_attn_ner_format"
#: Holds a list of {"text": ..., "sentiment": ...}, apart from what a model predicts.
GOLD_CORE_KEY = "zh_attn_ner_gold_core"
#: Holds the labels that were annotated, in a doc that may have entities of other labels.
GOLD_LABELS_KEY = "zh_attn_ner_gold_labels"
#: Holds the (start, end) tokens of a dictionary's matches, until a recognizer has checked them.
LISTED_KEY = "zh_attn_ner_listed"

# spaCy's own key shape, which `to_json`, `as_doc` and `Doc.from_docs` understand.
_EXTENSION = "._."
CORE_KEY: Any = (_EXTENSION, "core_entities", None, None)


class CoreEntity(TypedDict):
    """An item of `doc._.core_entities`."""

    text: str
    label: str
    sentiment: str | None
    score: float
    mentions: list[list[int]]
    evidence: str


def register_extensions() -> None:
    """Add the extensions, leaving alone any that the program has already defined."""
    for name in SPAN_ATTRIBUTES:
        if not Span.has_extension(name):
            Span.set_extension(
                name, getter=partial(get_value, name), setter=partial(set_value, name)
            )
    if not Doc.has_extension("core_entities"):
        Doc.set_extension("core_entities", getter=get_core, setter=set_core)


def get_value(name: str, span: Span) -> Any:
    """The span's value of an extension, unless it was set for another label at the same offsets."""
    data, start, end = span.doc.user_data, span.start_char, span.end_char
    set_for = data.get(_key(f"{name}_label", start, end))
    if set_for and span.label and set_for != span.label_:
        return None
    return data.get(_key(name, start, end))


def set_value(name: str, span: Span, value: Any) -> None:
    store(span.doc.user_data, span.start_char, span.end_char, span.label_, **{name: value})


def store(user_data: dict[Any, Any], start: int, end: int, label: str, **values: Any) -> None:
    """Sets extensions of the span at these offsets, and notes the label that it had."""
    for name, value in values.items():
        user_data[_key(name, start, end)] = value
        user_data[_key(f"{name}_label", start, end)] = label


def stored_values(name: str, doc: Doc) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of every span that has a value, be it an entity or not."""
    for key, value in doc.user_data.items():
        if isinstance(key, tuple) and key[:2] == (_EXTENSION, name) and None not in (key[2], value):
            yield key[2], key[3], value


def get_core(doc: Doc) -> list[CoreEntity]:
    core = doc.user_data.get(CORE_KEY, [])
    if isinstance(core, tuple):  # DocBin gives lists back as tuples.
        return [{**entity, "mentions": list(map(list, entity["mentions"]))} for entity in core]  # type: ignore[typeddict-item]
    return core


def set_core(doc: Doc, entities: list[CoreEntity]) -> None:
    doc.user_data[CORE_KEY] = entities


def _key(name: str, start: int, end: int) -> Any:
    return (_EXTENSION, name, start, end)

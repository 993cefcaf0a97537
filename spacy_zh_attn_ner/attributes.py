"""What we keep in `Doc.user_data`: the span extensions and the corpus format version."""

from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

SPAN_ATTRIBUTES = ("confidence", "sentiment")
CORPUS_FORMAT_KEY = "zh_attn_ner_format"
CORPUS_FORMAT = 1


def register_extensions() -> None:
    """Add the span extensions, leaving alone any that the program has already defined."""
    for name in SPAN_ATTRIBUTES:
        if not Span.has_extension(name):
            Span.set_extension(
                name, getter=partial(get_value, name), setter=partial(set_value, name)
            )


def get_value(name: str, span: Span) -> Any:
    """The span's value, unless it was set for another label at the same offsets."""
    data = span.doc.user_data
    set_for = data.get(_key(f"{name}_label", span))
    if set_for and span.label and set_for != span.label_:
        return None
    return data.get(_key(name, span))


def set_value(name: str, span: Span, value: Any) -> None:
    data = span.doc.user_data
    data[_key(name, span)] = value
    data[_key(f"{name}_label", span)] = span.label_


def check_corpus_format(doc: Doc) -> None:
    version = doc.user_data.get(CORPUS_FORMAT_KEY, CORPUS_FORMAT)
    if version > CORPUS_FORMAT:
        raise ValueError(
            f"This corpus has format {version}, and this spacy-zh-attn-ner reads formats up to "
            f"{CORPUS_FORMAT}. Upgrade the package."
        )


def _key(name: str, span: Span) -> Any:
    # spaCy's own key shape, which `to_json`, `as_doc` and `Doc.from_docs` understand.
    return ("._.", name, span.start_char, span.end_char)

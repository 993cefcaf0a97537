"""Entities as displaCy draws them, coloured by their sentiment."""

from collections.abc import Iterable
from html import escape
from typing import Any

from spacy.tokens import Doc

from spacy_zh_attn_ner.doc.extensions import NEGATIVE, NEUTRAL, POSITIVE, get_value

COLOURS = {POSITIVE: "#b7e4c7", NEGATIVE: "#f8c1bd", NEUTRAL: "#dde3ea", None: "#fde9b8"}
OWN_CLASS_COLOUR = "#d9ccf0"


def to_displacy(doc: Doc) -> dict[str, Any]:
    """What `displacy.render` takes with `style="ent"` and `manual=True`."""
    ents = [
        displacy_entity(ent.start_char, ent.end_char, ent.label_, get_value("sentiment", ent))
        for ent in doc.ents
    ]
    return {"text": doc.text, "ents": ents}


def displacy_entity(
    start: int, end: int, label: str, sentiment: str | None, notes: Iterable[str] = ()
) -> dict[str, Any]:
    # displaCy escapes the text, but not the label.
    caption = escape(" · ".join(filter(None, [label, sentiment, *notes])))
    colour = COLOURS.get(sentiment, OWN_CLASS_COLOUR)
    return {"start": start, "end": end, "label": caption, "params": {"bg": colour}}

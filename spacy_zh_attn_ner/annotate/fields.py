"""Rows as plain dicts: which fields the model reads, and what it adds to them."""

import json
import math
import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.doc.extensions import SPAN_ATTRIBUTES, get_core, get_value
from spacy_zh_attn_ner.doc.nesting import inner_spans
from spacy_zh_attn_ner.files.encoding import replace_surrogates
from spacy_zh_attn_ner.util.errors import RowError, excerpt

type Row = dict[str, Any]

ADDED = ("ents", "title_ents", "core_entities")
_ABSENT = object()


class Fields(NamedTuple):
    """The names of the fields that hold a row's text and its title."""

    text: str = "text"
    title: str | None = None

    def parts_of(self, row: Row) -> tuple[str, str]:
        """The title with its line break (empty if there is no title), and the text."""
        if (value := find(row, self.text, _ABSENT)) is _ABSENT:
            names = ", ".join(map(repr, row))
            raise RowError(f"no text under {self.text!r} (--text-field may name one of {names})")
        if (text := as_text(value)) is None:
            raise RowError(f"{self.text!r} holds {excerpt(value)}, which is no text")
        title = as_text(find(row, self.title)) if self.title else None
        return (re.sub(r"[\r\n]", " ", title) + "\n" if title else ""), text

    def text_of(self, row: Row) -> str:
        """The string that the model reads: the title, then the text."""
        return replace_surrogates("".join(self.parts_of(row)))

    def annotate(self, nlp: Language, rows: Sequence[Row]) -> list[Row]:
        return list(map(self._annotated, rows, nlp.pipe(map(self.text_of, rows)), strict=True))

    def _annotated(self, row: Row, doc: Doc) -> Row:
        """The row with the doc's entities added, at offsets that index the row's own fields."""
        shift, text = len(self.parts_of(row)[0]), self.text_of(row)
        ents = [_as_dict(ent, text) for ent in doc.ents]
        if inner := inner_spans(doc):
            ents += (_as_dict(span, text) | {"inner": True} for span in inner)
            ents.sort(key=lambda ent: (ent["start"], -ent["end"]))
        row = renamed(row, ADDED)
        if not self.title:
            return row | {"ents": ents, "core_entities": get_core(doc)}
        core = [
            {
                **entity,
                "mentions": [[a - shift, b - shift] for a, b in entity["mentions"] if a >= shift],
                "title_mentions": [[a, b] for a, b in entity["mentions"] if a < shift],
            }
            for entity in get_core(doc)
        ]
        in_text = [moved(ent, -shift) for ent in ents if ent["start"] >= shift]
        in_title = [ent for ent in ents if ent["start"] < shift]
        return row | {"ents": in_text, "title_ents": in_title, "core_entities": core}

    def ents_of(self, row: Row) -> list[Row]:
        """The entities of an annotated row, with offsets that index `text_of`."""
        shift = len(self.parts_of(row)[0])
        return (row["title_ents"] if self.title else []) + [moved(e, shift) for e in row["ents"]]


def find(row: Row, name: str, default: Any = None) -> Any:
    """The value of a field, whatever the case of its name."""
    return default if (key := key_of(row, name)) is None else row[key]


def key_of(row: Row, name: str) -> str | None:
    if name in row:
        return name
    return next((key for key in row if key.strip().lower() == name.lower()), None)


def moved(ent: Row, shift: int) -> Row:
    """A copy of the entity, with `shift` added to its offsets."""
    return ent | {"start": ent["start"] + shift, "end": ent["end"] + shift}


def renamed(row: Row, reserved: Container[str]) -> Row:
    """The row, with `input_` put before each reserved name until no other field has that name."""

    def free(name: str) -> str:
        while name in row or name in reserved:
            name = f"input_{name}"
        return name

    return {free(name) if name in reserved else name: value for name, value in row.items()}


def as_text(value: Any) -> str | None:
    """A string or a number as text. NaN is how a data frame writes a missing one."""
    is_text = (
        isinstance(value, str)
        or type(value) is int
        or (type(value) is float and math.isfinite(value))
    )
    return str(value) if is_text else None


def _as_dict(ent: Span, text: str) -> Row:
    start, end = ent.start_char, ent.end_char
    location = {"text": text[start:end], "label": ent.label_, "start": start, "end": end}
    values = {name: get_value(name, ent) for name in SPAN_ATTRIBUTES}
    return location | values | ({"id": ent.ent_id_} if ent.ent_id else {})


def to_line(row: Row) -> bytes:
    """Encodes a row as one line of JSON."""
    try:
        text = _dump(row)
    except ValueError:  # JSON has no NaN or infinity. They become null, as pandas writes them.
        text = _dump(json.loads(_dump(row, allow_nan=True), parse_constant=lambda name: None))
    # A lone surrogate becomes the JSON escape that it came as.
    return text.encode(errors="backslashreplace") + b"\n"


def _dump(row: Row, allow_nan: bool = False) -> str:
    return json.dumps(row, ensure_ascii=False, allow_nan=allow_nan, default=str)  # str for dates.

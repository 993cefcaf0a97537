"""From texts to plain rows, for Python programs, `annotate` and the server."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from spacy.language import Language

from spacy_zh_attn_ner.annotate.fields import Fields, Row, find
from spacy_zh_attn_ner.util.batching import batch_by_size, map_in_threads, usable_threads

# A chunk ends at whichever comes first.
CHUNK_ROWS, CHUNK_CHARACTERS = 1000, 32_000
# How Python and pandas print a missing value.
_MISSING = "None", "nan", "<NA>", "NaT"


def annotate_texts(
    nlp: Language,
    texts: Iterable[str | Mapping[str, Any] | None],
    *,
    text_field: str = "text",
    title_field: str | None = None,
    n_threads: int = 1,
) -> Iterator[Row]:
    """Yields a row for each text, in order, as `annotate` writes it.

    An item is a string, or a dict whose fields are kept. None and NaN count as empty texts.
    """
    if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
        raise TypeError(
            'texts must be several texts: a list, a column such as df["text"], '
            'or df.to_dict("records").'
        )
    fields = Fields(text_field, title_field)
    rows = (_as_row(item, text_field) for item in texts)
    n_threads = usable_threads(n_threads, nlp.vocab)
    annotated = map_in_threads(partial(fields.annotate, nlp), chunks(fields, rows), n_threads)
    return (row for chunk in annotated for row in chunk)


def chunks(fields: Fields, rows: Iterable[Row]) -> Iterator[list[Row]]:
    return batch_by_size(
        rows, lambda row: sum(map(len, fields.parts_of(row))), CHUNK_ROWS, CHUNK_CHARACTERS
    )


def _as_row(item: Any, text_field: str) -> Row:
    row = {str(k): v for k, v in item.items()} if isinstance(item, Mapping) else {text_field: item}
    if isinstance(text := find(row, text_field), str):
        return row
    if find(row, text_field, ...) is ...:
        raise KeyError(f"A row has no {text_field!r}. Pass one of {list(row)} as text_field.")
    return row | {text_field: "" if str(text) in _MISSING else str(text)}

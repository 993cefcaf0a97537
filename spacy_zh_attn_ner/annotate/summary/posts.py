"""Reads what `annotate` wrote, and keeps of each row what a summary needs."""

from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from spacy_zh_attn_ner.annotate.fields import ADDED, Fields, Row, as_text, find
from spacy_zh_attn_ner.annotate.folders import list_files
from spacy_zh_attn_ner.annotate.inputs import SUFFIXES, Input
from spacy_zh_attn_ner.annotate.sheets import from_table
from spacy_zh_attn_ner.annotate.summary.days import day_of
from spacy_zh_attn_ner.files.encoding import replace_surrogates
from spacy_zh_attn_ner.files.source import Encodings
from spacy_zh_attn_ner.files.table_output import as_string
from spacy_zh_attn_ner.util.errors import InputError, MissingColumnError, RowError

#: Nobody talks about these, so they are left out unless they are asked for.
VALUE_LABELS = frozenset(["DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL", "ORDINAL"])
#: What `--by` takes for the rows' dates, whatever their column is called.
BY_DAY = "day"
# If so many rows have no value to split by, the fault is in the command.
_PATIENCE = 1000
_ABSENT = object()


class Sighting(NamedTuple):
    """A mention of an entity."""

    start: int
    end: int
    label: str
    id: str
    sentiment: str | None
    #: How sure the model is of both the entity and its sentiment.
    certainty: float
    is_core: bool
    #: Whether a dictionary found it.
    is_listed: bool


class Post(NamedTuple):
    """A text, after its title if it has one."""

    text: str
    mentions: list[Sighting]
    day: date | None
    #: Its value in the column to split by.
    group: str | None


class PostReader:
    """Finds the text, the title and the date among a row's fields, which may have any names."""

    def __init__(self, path: Path, by: str | None, labels: Collection[str]) -> None:
        self.input = Input(path, Fields("ents"))
        self.by, self.labels = by, {label.casefold() for label in labels}
        self.n_rows = 0
        self._labels_seen: set[str] = set()
        self._has_group = False
        self._date_field = ""
        #: The fields of the text and the title, once a row has left no doubt.
        self._fields: dict[str, str] = {}

    def posts(self) -> Iterator[Post]:
        """The rows that mention something."""
        self.input.require_path()
        row: Row = {}
        for row, post in self._read():
            self.n_rows += 1
            if self.n_rows == _PATIENCE:
                self._require_group(row)
            if post.mentions:
                yield post
        self._require_group(row)
        if self.n_rows and (
            absent := self.labels - {each.casefold() for each in self._labels_seen}
        ):
            known = ", ".join(sorted(self._labels_seen)) or "none"
            raise InputError(f"No entity has the label {min(absent)!r}. The labels are: {known}.")

    def _read(self) -> Iterator[tuple[Row, Post]]:
        for path in list_files(self.input.path, SUFFIXES).files:
            for location, cells in self.input.read_file(path, Encodings()):
                if isinstance(cells, MissingColumnError):  # A sheet that the user has added.
                    continue
                try:
                    if isinstance(cells, RowError):
                        raise cells
                    row = from_table(cells) if isinstance(cells.get("ents"), str) else cells
                    post = self._as_post(row)
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    cause = f" ({error})" if isinstance(error, RowError) else ""
                    raise InputError(
                        f"{location}: this is not a row that `annotate` wrote{cause}. "
                        "Run `annotate` first, and summarize its JSONL, CSV or Excel output."
                    ) from None
                yield row, post

    def _as_post(self, row: Row) -> Post:
        text, mentions = "", list[Sighting]()
        for key, core_key in (("title_ents", "title_mentions"), ("ents", "mentions")):
            ents = row[key] if key == "ents" else row.get(key)
            if not (wanted := [ent for ent in ents or () if self._is_wanted(ent["label"])]):
                continue
            core = {
                tuple(m) for each in row.get("core_entities", ()) for m in each.get(core_key, ())
            }
            mentions += (_as_sighting(ent, len(text), core) for ent in wanted)
            text += self._text_of(row, wanted, key) + "\n"
        day = self._day(row)
        return Post(text, mentions, day, self._group(row, day))

    def _text_of(self, row: Row, ents: list[Row], key: str) -> str:
        """The field that the entities under `key` were cut from.

        Another may start with the same name, but will not do so in every row.
        """
        if key in self._fields and (text := _holding(row.get(self._fields[key]), ents)):
            return text
        texts = {name: text for name, value in row.items() if (text := _holding(value, ents))}
        if not texts:
            raise RowError("no field has its entities at their offsets")
        if len(texts) == 1:
            (self._fields[key],) = texts
        return (max if key == "ents" else min)(texts.values(), key=len)

    def _is_wanted(self, label: str) -> bool:
        self._labels_seen.add(label)
        return label.casefold() in self.labels if self.labels else label.upper() not in VALUE_LABELS

    def _day(self, row: Row) -> date | None:
        """The date in the column to split by, or else in the first column that has had one."""
        if self.by and (day := day_of(find(row, self.by))):
            return day
        if not self._date_field:
            self._date_field = next((name for name, value in row.items() if day_of(value)), "")
        return day_of(row.get(self._date_field))

    def _group(self, row: Row, day: date | None) -> str | None:
        if not self.by:
            return None
        value = find(row, self.by, _ABSENT)
        if value is _ABSENT:
            value = day and day.isoformat() if self.by.lower() == BY_DAY else None
            self._has_group |= value is not None
            return value or ""
        self._has_group = True
        return str(day_of(value) or as_string(value).strip())

    def _require_group(self, row: Row) -> None:
        if self.by and self.n_rows and not self._has_group:
            names = ", ".join(repr(name) for name in row if name not in ADDED)
            wanted = "date, such as 2026-01-31" if self.by.lower() == BY_DAY else repr(self.by)
            raise InputError(f"--by: the rows have no {wanted}. Their fields are {names}.")


def _holding(value: Any, ents: list[Row]) -> str | None:
    """The value's text, if it has the entities at their offsets."""
    if not (text := as_text(value)):
        return None
    return next((each for each in _originals(text) if all(_is_at(each, ent) for ent in ents)), None)


def _originals(text: str) -> Iterator[str]:
    """Reading a table loses a carriage return, and an apostrophe that guards a formula."""
    yield text
    yield from (text.replace("\n", "\r\n"), f"'{text}", text.replace("\n", "\r"))


def _is_at(text: str, ent: Row) -> bool:
    # A lone surrogate was annotated as U+FFFD.
    return bool(replace_surrogates(text[ent["start"] : ent["end"]]) == ent["text"])


def _as_sighting(ent: Row, shift: int, core: set[Any]) -> Sighting:
    start, end, sentiment, confidence = (
        ent["start"],
        ent["end"],
        ent.get("sentiment"),
        ent.get("confidence"),
    )
    certainty = (ent.get("sentiment_scores") or {}).get(sentiment, 1.0) * (confidence or 1.0)
    id_, is_core = as_string(ent.get("id")), (start, end) in core
    return Sighting(
        start + shift,
        end + shift,
        ent["label"],
        id_,
        sentiment,
        certainty,
        is_core,
        confidence is None,
    )

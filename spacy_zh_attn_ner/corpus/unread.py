"""Notices the fields of JSON rows that seem to hold annotation, and that a reader passed over."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from spacy_zh_attn_ner.corpus.json_rows import note_fields
from spacy_zh_attn_ner.corpus.keys import has_role, value_of
from spacy_zh_attn_ner.corpus.limits import MAX_FIELDS_SEARCHED
from spacy_zh_attn_ner.corpus.passages import is_list_of
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.tags import are_tags
from spacy_zh_attn_ner.corpus.words import HAN
from spacy_zh_attn_ner.files.json_rows import JsonObject
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt

_VALUES_SEARCHED = 50
_NAME = re.compile(r"[^\s:：,，、;；=|/()（）]{2,}")
_LONGEST_NAME = 20
_JSON_AS_STRING = re.compile(r"""\s*[\[{]\s*[\[{("']""")


class UnreadFields:
    """The fields that point into their text, in the rows of which no span was read."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._rows_read = 0
        self._counts: Counter[str] = Counter()
        # A string is in a few texts by chance, so it counts only if it is in most.
        self._naming: Counter[str] = Counter()
        self._not_naming: Counter[str] = Counter()
        self._first_cases: dict[str, tuple[Location, str]] = {}
        self._read: set[str] = set()
        self._beside: set[str] = set()  # what stands beside the spans is taken as metadata

    def add(self, row: JsonObject, record: Record, read_key: str | None) -> None:
        """Notes a row. `read_key` names the field that its spans were read from, if any were."""
        if read_key is not None:
            self._rows_read += 1
            self._read.add(read_key)
            self._beside.update(key for key, value in row.items() if value and key != read_key)
            return
        for key, value in islice(row.items(), MAX_FIELDS_SEARCHED):
            if _seems_annotation(key, value, record.text):
                self._counts[key] += 1
            elif record.mentions is None and _has_name(key, value, record.text):
                self._naming[key] += 1
            else:
                if isinstance(value, str) and len(value) > 1:
                    self._not_naming[key] += 1
                continue
            if key not in self._first_cases:
                self._first_cases[key] = record.location, excerpt(value)
                for inner in islice(_nested(value), _VALUES_SEARCHED):
                    note_fields(inner if isinstance(inner, dict) else {}, self._report)

    def check(self) -> None:
        """Refuses the file if such a field is in more rows than spans were read from."""
        naming = Counter({key: self._naming[key] for key in self._naming - self._not_naming})
        for key, count in (self._counts + naming).most_common():
            if key in self._beside - self._read:
                continue
            location, value = self._first_cases[key]
            if count > self._rows_read:
                raise CorpusError(
                    f"{location}: the field {excerpt(key)} seems to hold annotation, but it cannot "
                    f"be read in this format: {value}. The file is refused."
                    f"{self._report.fields_seen()} If the field holds no entities, remove it."
                )
            if key not in self._read:
                detail = f"{excerpt(key)}: {value}, in {count:,} of the rows"
                self._report.dropped.add("field that may hold entities", location, detail)


def _seems_annotation(key: str, value: Any, text: str) -> bool:
    if has_role(key, "text", "tokens", "other") or not value:
        return False
    if isinstance(value, str):
        if has_role(key, "quote", "name") and value in text:
            return True
        is_json = has_role(key, "spans") and bool(_JSON_AS_STRING.match(value))
        return is_json or (len(cells := value.split()) > 2 and are_tags(cells))
    if isinstance(value, list):
        if len(value) > 2 and (len(value) == len(text) or "O" in value):  # tags of another kind
            return True
        if is_list_of(value, int):  # Under other keys, they are the text's classes or the like.
            return has_role(key, "start", "offsets")
        if has_role(key, "spans") and isinstance(value[0], list | dict):
            return True
    return any(_points_into(each, text) for each in islice(_nested(value), _VALUES_SEARCHED))


def _has_name(key: str, value: Any, text: str) -> bool:
    """Whether the value is a string with a name from the text, as in 人名：沈若岚."""
    if not isinstance(value, str) or has_role(key, "text", "tokens", "other"):
        return False
    is_copy = set(HAN.findall(text)) <= set(value)  # such as the text in words, or without links
    return not is_copy and any(
        len(name) <= _LONGEST_NAME and not name.isdecimal() and name in text
        for name in _NAME.findall(value)[:_VALUES_SEARCHED]
    )


def _points_into(value: Any, text: str) -> bool:
    """Whether the value is a part of the text, or has offsets or tags that could mark one."""
    if isinstance(value, dict):
        return value_of(value, "start") is not None
    if isinstance(value, list):
        return (len(value) > 1 and are_tags(value)) or any(
            type(start) is type(end) is int and 0 <= start <= end <= len(text)
            for start, end in pairwise(value)
        )
    return isinstance(value, str) and 1 < len(value) < len(text) and value in text


def _nested(value: Any) -> Iterator[Any]:
    """The value, and every key and value inside it."""
    yield value
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _nested(inner)

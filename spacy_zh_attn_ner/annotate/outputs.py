"""Writes annotated rows in each output format."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy_zh_attn_ner.annotate.fields import ADDED, Fields, Row, find, renamed, to_line
from spacy_zh_attn_ner.annotate.sheets import to_table
from spacy_zh_attn_ner.corpus.docbin import Tokens, write_docbin
from spacy_zh_attn_ner.corpus.readers.sohu import EMOTIONS
from spacy_zh_attn_ner.corpus.writing import to_tokens
from spacy_zh_attn_ner.doc.extensions import CORE_KEY, SPAN_ATTRIBUTES, store
from spacy_zh_attn_ner.files.table_output import write_csv, write_xlsx

#: Lines of JSON, which can be read more than once.
type Lines = Iterable[bytes]

SUFFIXES = {".jsonl": "jsonl", ".csv": "csv", ".xlsx": "xlsx", ".spacy": "spacy"}
SOHU_ID = "newsId"


def _write_jsonl(lines: Lines, fields: Fields, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(lines)


def _write_spacy(lines: Lines, fields: Fields, path: Path) -> None:
    suspects = _rows(line for line in lines if b'"inner"' in line)
    is_nested = any("inner" in ent for row in suspects for ent in fields.ents_of(row))
    write_docbin((_as_doc(row, fields, is_nested) for row in _rows(lines)), path)


def _as_doc(row: Row, fields: Fields, is_nested: bool) -> Tokens:
    shift, ents = len(fields.parts_of(row)[0]), fields.ents_of(row)
    for entity in row["core_entities"]:
        in_text = [[start + shift, end + shift] for start, end in entity["mentions"]]
        entity["mentions"] = entity.pop("title_mentions", []) + in_text
    data: dict[Any, Any] = {
        CORE_KEY: row["core_entities"],
        "fields": json.dumps(_input_fields(row)),
    }
    if any(ids := [ent.get("id") for ent in ents if "inner" not in ent]):
        data["ent_ids"] = ids
    spans = [(ent["start"], ent["end"], ent["label"]) for ent in ents]
    for span, ent in zip(spans, ents, strict=True):
        store(data, *span, **{name: ent[name] for name in SPAN_ATTRIBUTES})
    return to_tokens(fields.text_of(row), spans, data, is_nested)


def _write_doccano(lines: Lines, fields: Fields, path: Path) -> None:
    _write_jsonl((to_line(_as_doccano(row, fields)) for row in _rows(lines)), fields, path)


def _as_doccano(row: Row, fields: Fields) -> Row:
    """The row in doccano's format, whose offsets count UTF-16 units."""
    text = fields.text_of(row)
    labels, position, units = [], 0, 0
    for ent in fields.ents_of(row):
        units += len(text[position : ent["start"]].encode("utf-16-le")) // 2
        position = ent["start"]
        labels.append([units, units + len(ent["text"].encode("utf-16-le")) // 2, ent["label"]])
    return _other_fields(row, fields, "label") | {"text": text, "label": labels}


def _write_label_studio(lines: Lines, fields: Fields, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"[")
        for number, row in enumerate(_rows(lines)):
            data = _other_fields(row, fields) | {"text": fields.text_of(row)}
            result = [_as_region(n, ent) for n, ent in enumerate(fields.ents_of(row))]
            task = {"data": data, "predictions": [{"result": result}]}
            file.write((b"," if number else b"") + to_line(task))
        file.write(b"]\n")


def _as_region(number: int, ent: Row) -> Row:
    """The entity as a Label Studio region."""
    value = {key: ent[key] for key in ("start", "end", "text")} | {"labels": [ent["label"]]}
    region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels"}
    return region | {"value": value, "score": ent["confidence"] or 1.0}


def _write_sohu(lines: Lines, fields: Fields, path: Path) -> None:
    """Writes the Sohu contest's submission format."""
    codes = {name: code for code, name in EMOTIONS.items()}
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for row in _rows(lines):
            core = row["core_entities"]
            names = ",".join(re.sub(r"[\t\r\n,]", "", entity["text"]) for entity in core)
            emotions = ",".join(codes.get(entity["sentiment"], "NORM") for entity in core)
            key = re.sub(r"[\t\r\n]", "", str(find(row, SOHU_ID)))
            print(key, names, emotions, sep="\t", file=file)


def _rows(lines: Lines) -> Iterator[Row]:
    return map(json.loads, lines)


def _input_fields(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in ADDED}


def _other_fields(row: Row, fields: Fields, *reserved: str) -> Row:
    """The row's other fields, renamed where the tool wants their name."""
    others = {name: value for name, value in _input_fields(row).items() if name != fields.text}
    return renamed(others, ("text", *reserved))


WRITERS: dict[str, Callable[[Lines, Fields, Path], None]] = {
    "jsonl": _write_jsonl,
    "csv": lambda lines, fields, path: write_csv(to_table(lines, fields), path),
    "xlsx": lambda lines, fields, path: write_xlsx(to_table(lines, fields), path),
    "spacy": _write_spacy,
    "doccano": _write_doccano,
    "label-studio": _write_label_studio,
    "sohu": _write_sohu,
}

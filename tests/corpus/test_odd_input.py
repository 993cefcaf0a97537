"""Damaged and oversized files give sound records or a `CorpusError`, and never a traceback."""

import json
import random
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest
from converting import converted, from_rows, row
from samples import FILES, ROWS, TEXT, columns, json_lines

from spacy_zh_attn_ner.corpus import CorpusError, limits, read_clean
from spacy_zh_attn_ner.corpus import columns as column_reader
from spacy_zh_attn_ner.corpus.keys import SYNONYMS
from spacy_zh_attn_ner.corpus.writing import to_tokens
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import InputError

ROUNDS = 15
KEYS = [key for keys in SYNONYMS.values() for key in keys.split()[:4]] + ["answer", "x", ""]
VALUES = [None, True, -1, 0, 2, 14, 10**30, 1.5, float("nan"), "", " ", "3", "O", "B-X", "沈若岚"]
VALUES += ["\ud83d", "😀\r\n", [], {}, [[]], [{}], [0], [3, 0], [-9, 99], ["", ""], [0, "a", None]]
PIECES = [*' \t\n\r,;|"#/[](){}*@$:-_\\0O\0\u3000😀', "B-", "-100", "Positive", "]nt", "9" * 30]

REGION = {"start": 0, "end": 3, "text": "沈若岚", "labels": ["PER"]}
JSON = {name: ("jsonl", rows) for name, rows in ROWS.items()} | {
    "sohu": (
        "sohu",
        [{"content": TEXT, "coreEntityEmotions": [{"entity": "茶社", "emotion": "POS"}]}],
    ),
    "task": (
        "label-studio",
        [{"data": {"t": TEXT}, "annotations": [{"result": [{"value": REGION}]}]}],
    ),
}
OTHERS = {name: file for name, file in FILES.items() if file[0] != "jsonl"} | {
    "polarity": (
        "conll",
        columns(lambda c, tag: f"{c} {tag} {-100 if tag == 'O' else 'Positive'}"),
    ),
    "weibo": ("weibo", columns(lambda c, tag: f"{c}0\t{tag}")),
    "pku": ("pku", "19980101-01-001-001/m 沈/nr 若岚/nr 在/p [青禾/nz 茶社/n]nt"),
    "brat": ("brat", "T1\tPER 0 3\t沈若岚\nT2\tORG 9 11;11 13\t青禾 茶社\nR1\tX Arg1:T1 Arg2:T2"),
    "JSON": FILES["entity_list"],
}


def check(format, content):
    members = {Path("in/a.ann"): content.encode(errors="replace"), Path("in/a.txt"): TEXT.encode()}
    source = Source(Path("in" if format == "brat" else "in/a.ann"), "utf-8", members)
    with suppress(CorpusError, InputError):
        records, report = read_clean(source, format)
        str(report).encode()
        for record in records:
            spans = [(m.start, m.end, m.label) for m in record.mentions or () if m.label != ""]
            assert all(0 <= start < end <= len(record.text) for start, end, _ in spans), content
            entities = sorted(to_tokens(record.text, spans, None, True).entities)
            assert all(left[1] <= right[0] for left, right in pairwise(entities)), content


def mutated(value, rng):
    """The JSON value with one part of it replaced, renamed or added."""
    if not isinstance(value, list | dict) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and rng.random() < 0.3:
        value[rng.choice(KEYS)] = value.pop(key) if rng.random() < 0.5 else rng.choice(VALUES)
    else:
        value[key] = mutated(value[key], rng)
    return value


@pytest.mark.parametrize("name", JSON)
def test_mutated_json(name):
    rng, (format, rows) = random.Random(name), JSON[name]
    for _ in range(ROUNDS):
        changed = rows[0]
        for _ in range(rng.randint(1, 4)):
            changed = mutated(changed, rng)
        check(format, json_lines(rows) * rng.randint(0, 1) + json.dumps(changed))


@pytest.mark.parametrize("name", OTHERS)
def test_mutated_text(name):
    rng, (format, content) = random.Random(name), OTHERS[name]
    for _ in range(ROUNDS):
        changed = content
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(changed) + 1)
            changed = changed[:at] + rng.choice(PIECES) + changed[at + rng.choice([0, 1, 2, 30]) :]
        check(format, changed)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_TEXT_LENGTH", "in.txt:2: the text that starts here has more than 5 characters"),
        ("MAX_CORPUS_LENGTH", "in.txt:2: a .spacy file holds at most 5 characters"),
        ("MAX_SPANNED_LENGTH", "in.txt:2: the text's spans add up to more than 5 characters"),
    ],
)
def test_a_file_is_refused_at_the_row_that_passes_a_limit(monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(CorpusError, match=cause):
        from_rows(row("北京很好。", (0, 5, "X")), row("北京大学很好", (0, 4, "X"), (0, 2, "X")))


def test_columns_without_a_blank_line_are_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(column_reader, "MAX_TEXT_LENGTH", 5)
    with pytest.raises(CorpusError, match=r"in\.txt:3: the text that starts here"):
        converted("去 O\n\n" + "来 O\n" * 6)


def test_a_text_has_only_so_many_core_entities():
    with pytest.raises(CorpusError, match="at most 1,000 core entities"):
        from_rows({"text": TEXT, "core_entities": ["茶社"] * 1001})

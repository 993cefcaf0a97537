"""Texts that were edited after they were annotated."""

import random

import pytest
from converting import from_rows, row

TEXT = "张三，去北京、上海和广州"
SPANS = [
    (0, 2, "PER", "张三"),
    (4, 6, "LOC", "北京"),
    (7, 9, "LOC", "上海"),
    (10, 12, "LOC", "广州"),
]
ENTITIES = [(quote, label) for _, _, label, quote in SPANS]


@pytest.mark.parametrize("edit", ["", "，\n\n"])
def test_three_spans_equally_far_off_are_moved(edit):
    result = from_rows(row(TEXT.replace("，", edit), *SPANS))
    assert (result.entities, result.problems) == (ENTITIES, (3, 0))


def test_two_are_not_enough_however_often_they_are_repeated():
    result = from_rows(row(TEXT.replace("，", ""), *SPANS[:3], SPANS[2]))
    assert (result.entities, result.problems) == (ENTITIES[:1], (0, 3))


def test_spans_that_fit_at_two_distances_are_not_moved():
    result = from_rows(row(f"，{TEXT}{TEXT}", *SPANS))
    assert (result.entities, result.problems) == ([], (0, 4))


@pytest.mark.parametrize(
    ("quote", "entities"),
    [("约翰·布朗", [("约翰、布朗", "PER")]), ("约翰和布朗", []), ("约翰 布朗", [])],
)
def test_only_punctuation_may_differ(quote, entities):
    result = from_rows(row("约翰、布朗来了", (0, 5, "PER", quote)))
    assert (result.entities, result.problems) == (entities, (len(entities), 1 - len(entities)))


def test_random_edits_are_followed():
    rng = random.Random(0)
    names = iter(chr(code) + chr(code + 1) for code in range(0x4E00, 0x5E00, 2))
    before, after, spans = "", "", []
    for _ in range(60):
        before, after = before + "\n" * rng.randint(0, 3), after + "\n" * rng.randint(0, 3)
        for _ in range(rng.randint(3, 8)):
            name = next(names)
            spans.append((len(before), len(before) + 2, "X", name))
            before, after = f"{before}{name}，", f"{after}{name}，"
    result = from_rows(row(after, *rng.sample(spans, len(spans))))
    assert result.entities == [(quote, label) for _, _, label, quote in spans]
    assert len(result.report.repaired) > len(spans) / 2

import json
import random

import pytest
from converting import converted, random_spans


def cluener(*rows, **options):
    return converted("\n".join(map(json.dumps, rows)), "cluener", **options)


def hangzhou(offsets):
    return {"text": "我在杭州工作", "label": {"address": {"杭州": offsets}}}


@pytest.mark.parametrize("offsets", [[[2, 3]], [2, 3], [["2", 3.0]]])
def test_ends_are_inclusive(offsets):
    assert cluener(hangzhou(offsets), strict=True).offsets == [[(2, 4, "address")]]


def test_an_exclusive_end_is_repaired():
    result = cluener(hangzhou([[2, 3]]), hangzhou([[2, 3]]), hangzhou([[2, 4]]))
    assert (result.offsets, result.problems) == ([[(2, 4, "address")]] * 3, (1, 0))


def test_keys_may_have_any_case_but_labels_and_names_keep_theirs():
    result = cluener({"Text": "看NBA", "LABEL": {"Org": {"NBA": [[1, 3]]}}}, strict=True)
    assert result.entities == [("NBA", "Org")]


def test_no_label_is_not_the_same_as_no_entities():
    result = cluener({"id": 0, "text": "你好"}, {"text": "你好", "label": {}})
    assert (result.iob, result.report.contents.unlabelled_texts) == (["--", "OO"], 1)


@pytest.mark.parametrize(
    ("offsets", "iob"),
    [([[1, 2]], "O---OO"), ([[2]], "OO--OO"), ([], "------"), (None, "------"), ("2,3", "------")],
)
def test_bad_offsets_are_reported_and_missing(offsets, iob):
    result = cluener(hangzhou([[2, 3]]), hangzhou(offsets))
    assert (result.iob[1], result.problems) == (iob, (0, 1))
    assert "in.txt:2" in str(result.report)


@pytest.mark.parametrize("label", ["name", "position", "type", "start", "labels", "text"])
def test_a_label_may_be_spelled_like_a_key(label):
    result = cluener({"text": "我在杭州", "label": {label: {"杭州": [[2, 3]]}}}, strict=True)
    assert result.entities == [("杭州", label)]


def test_random_spans_come_back():
    rng = random.Random(0)
    rows, offsets = [], []
    for _ in range(100):
        text, labels = "".join(rng.choices("北京a😀", k=rng.randint(1, 15))), {}
        offsets.append(random_spans(rng, len(text)))
        for start, end, label in offsets[-1]:
            labels.setdefault(label, {}).setdefault(text[start:end], []).append([start, end - 1])
        rows.append({"text": text, "label": labels})
    assert cluener(*rows, strict=True).offsets == offsets

import json

import pytest
from converting import converted

from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.doc.extensions import get_value

TEXT = "华为在\n杭州"
HUAWEI = {"start": 0, "end": 2, "text": "华为", "labels": ["ORG"]}
HANGZHOU = {"start": 2, "end": 6, "text": "在\\n杭州", "labels": ["LOC"]}


def annotation(*values, **flags):
    return {"result": [{"id": str(v.get("start")), "value": v} for v in values], **flags}


def from_tasks(*annotations, data=None, **extra):
    tasks = [{"data": data or {"text": TEXT}, "annotations": own, **extra} for own in annotations]
    return converted(json.dumps(tasks, indent=1), "label-studio", strict=True)


def test_regions_and_the_choices_made_for_them():
    choice, of_text = {"start": 0, "end": 2, "choices": ["Positive"]}, {"choices": ["news"]}
    result = from_tasks([annotation(HANGZHOU, HUAWEI, choice, of_text)])
    assert result.entities == [("华为", "ORG"), ("在\n杭州", "LOC")]
    assert [get_value("sentiment", ent) for ent in result.docs[0].ents] == ["positive", None]


def test_only_a_finished_annotation_says_that_there_are_no_entities():
    result = from_tasks(
        [], [annotation(was_cancelled=True)], [annotation()], predictions=[annotation(HUAWEI)]
    )
    assert result.iob == ["------", "------", "OOOOOO"]


def test_of_several_annotations_the_ground_truth_or_the_last_is_kept():
    first, last = annotation(HUAWEI), annotation(HANGZHOU)
    result = from_tasks([first, last], [first | {"ground_truth": True}, last], [last, last])
    assert [label for _, label in result.entities] == ["LOC", "ORG", "LOC"]
    assert "or else the last, is kept: 2" in str(result.report)


def test_the_text_is_the_field_that_holds_the_spans():
    assert from_tasks([annotation(HUAWEI)], data={"text": "别的" * 9, "正文": TEXT}).texts == [TEXT]


def test_json_min():
    rows = [{"text": TEXT, "ner": [HUAWEI], "annotation_id": 1, "created_at": "2024-01-01T00:00Z"}]
    assert converted(json.dumps(rows), "label-studio").entities == [("华为", "ORG")]


def test_regions_of_another_kind_are_refused():
    with pytest.raises(CorpusError, match="hypertextlabels"):
        from_tasks([annotation({"start": "/p[1]", "end": "/p[1]", "hypertextlabels": ["ORG"]})])


def test_another_format_is_refused():
    with pytest.raises(CorpusError, match="not a task"):
        converted('{"text": "北京", "spans": []}', "label-studio")

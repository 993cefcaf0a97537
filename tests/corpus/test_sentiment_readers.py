"""The `cfsc` and `sohu` formats."""

import json
import tracemalloc

import pytest
from converting import converted, from_rows

from spacy_zh_attn_ner.corpus import CorpusError, convert
from spacy_zh_attn_ner.doc.extensions import GOLD_CORE_KEY, get_value
from spacy_zh_attn_ner.files import encoding

MIXED = "沪指上涨，深成指下跌。\n"
TARGETS = [
    {"sentence": MIXED, "term": "沪指", "polarity": "positive", "from": 0, "to": 2},
    {"sentence": "油价持平", "term": "油价", "polarity": "Neutral", "from": "0", "to": "2"},
    {"sentence": MIXED, "term": "深成指", "polarity": "negative", "from": 5, "to": 8},
]


def moods(result):
    return [[(e.text, get_value("sentiment", e)) for e in doc.ents] for doc in result.docs]


def article(title, content, **emotions):
    core = [{"entity": name, "emotion": emotion} for name, emotion in emotions.items()]
    row = {"newsId": "1", "title": title, "coreEntityEmotions": core, "content": content}
    return json.dumps(row, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TARGETS),
        json.dumps(TARGETS, ensure_ascii=False, indent=2).replace("\n", "\r\n").encode("gb18030"),
        "\n\n".join(map(json.dumps, TARGETS)).encode("utf-8-sig"),
    ],
    ids=["array", "indented", "lines"],
)
def test_the_targets_of_one_sentence_make_one_doc(content):
    result = converted(content, "cfsc", strict=True)
    assert result.texts == [MIXED, "油价持平"]
    assert moods(result) == [[("沪指", "positive"), ("深成指", "negative")], [("油价", "neutral")]]
    assert {label for _, label in result.entities} == {"TARGET"}


def test_a_bad_target_is_reported_by_its_row():
    rows = [*TARGETS, TARGETS[0] | {"polarity": "negative"}, TARGETS[1] | {"from": 1}, 7]
    result = converted(json.dumps(rows), "cfsc")
    assert moods(result)[0] == [("沪指", None), ("深成指", "negative")]
    assert all(f"in.txt:1, row {row}: " in str(result.report) for row in (1, 5, 6))


@pytest.mark.parametrize(
    ("cut", "cause"), [(1, "ends before its array"), (9, "row 3: the file is damaged")]
)
def test_a_truncated_array_is_refused(cut, cause):
    with pytest.raises(CorpusError, match=cause):
        converted(json.dumps(TARGETS)[:-cut], "cfsc")


def test_every_occurrence_of_a_core_entity_is_a_mention():
    content = article(
        "AI手表", "智能手表said用ai。", ai="POS ", 手表="neg", 智能手表="NORM", 别的="POS"
    )
    result = converted(content, "sohu", strict=True)
    assert result.texts == ["AI手表\n智能手表said用ai。"]
    expected = [
        ("AI", "positive"),
        ("手表", "negative"),
        ("智能手表", "neutral"),
        ("ai", "positive"),
    ]
    assert moods(result) == [expected]
    assert result.docs[0].user_data[GOLD_CORE_KEY][-1] == {"text": "别的", "sentiment": "positive"}
    assert "counts against recall: 1\n    " in str(result.report)


def test_an_article_of_the_contests_test_file_is_unlabelled():
    result = converted('{"newsId": "1", "title": "题", "content": "文"}', "sohu")
    assert result.iob == ["---"] and GOLD_CORE_KEY not in result.docs[0].user_data


@pytest.mark.parametrize(
    ("content", "format", "field"),
    [
        (json.dumps(TARGETS), "sohu", "polarity"),
        (article("题", "华为很好", 华为="POS"), "cfsc", "coreentityemotions"),
        (
            '{"content": "青禾茶社很好", "spo_list": [["青禾茶社", "情感", "正向"]]}',
            "sohu",
            "spo_list",
        ),
        ('{"content": "华为很好", "coreEntityEmotions": [{"name": "华为"}]}', "sohu", "name"),
    ],
)
def test_each_format_refuses_what_it_cannot_read(content, format, field):
    with pytest.raises(CorpusError, match=f"(?i)Its fields are .*'{field}'"):
        converted(content, format)


def test_jsonl_rows_may_name_their_core_entities():
    result = from_rows({"text": "华为好", "spans": [], "core_entities": [{"text": "华为"}]})
    assert result.docs[0].user_data[GOLD_CORE_KEY] == ({"text": "华为", "sentiment": None},)


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, escaped):
    line = json.dumps(json.loads(article("华为", "很好" * 1500, 华为="POS")), ensure_ascii=escaped)
    monkeypatch.setattr(encoding, "_BLOCK_BYTES", 2**16)
    peaks = []
    for count in (150, 600):
        (tmp_path / "in").write_text(f"{line}\n" * count, "utf-8")
        tracemalloc.start()
        assert convert(tmp_path / "in", tmp_path / "out.spacy", "sohu").contents.texts == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 500_000  # The file grew by 4 MB.

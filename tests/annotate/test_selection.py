"""`annotate --select`: which texts it takes, and that it replaces nothing."""

import json
import weakref
from pathlib import Path

import pytest

from spacy_zh_attn_ner.annotate.duplicates import DistinctTexts
from spacy_zh_attn_ner.annotate.selection import HELD, Candidate, select
from spacy_zh_attn_ner.annotate.uncertainty import by_name
from spacy_zh_attn_ner.doc.mentions import Mention
from spacy_zh_attn_ner.features.folding import default_folding

POST = "青禾茶社的新品今天终于上市了，排队的人很多"
TEXTS = [POST, "王建军昨天去了南京。", f"转发：{POST}！", "", "阿茶和小鹿去了云栖里", "！！！"]


def chosen(uncertainties, count):
    candidates = (Candidate({}, text, own) for text, own in uncertainties.items())
    return [candidate.text for candidate in select(candidates, count, default_folding())]


def test_a_name_is_as_uncertain_as_its_least_sure_mention():
    mentions = [Mention(0, 2, "PER", 0.5), Mention(0, 2, "ORG", 0.1), Mention(3, 5, "PER", 0.9)]
    assert by_name([*mentions, Mention(5, 6, "LOC", 1.0)], "王芳和王芳京") == {"王芳": 0.34}


def test_doubt_counts_for_each_character_and_less_for_a_name_that_was_chosen():
    texts = {
        "甲一": {"甲": 0.25},
        "甲二": {"甲": 0.24},
        "乙三": {"乙": 0.15},
        "丙" * 500: {"丙": 0.25, "丁": 0.25},
        "无": {},
    }
    assert chosen(texts, 4) == ["甲一", "乙三", "甲二", "丙" * 500]


@pytest.mark.parametrize(
    ("text", "is_new"),
    [
        (f"转发 {POST} http://t.cn/abc", False),
        ("青禾茶社的新品今天終於上市了 排隊的人很多", False),
        ("……", False),
        ("青禾茶社", True),
        ("青禾茶社的服务太差了，以后不会再去", True),
    ],
)
def test_a_repost_is_no_new_text(text, is_new):
    texts = DistinctTexts(default_folding())
    assert texts.add(POST) and texts.add(text) == is_new


def test_it_holds_few_candidates_and_keeps_the_best_of_a_long_stream():
    class Row(dict):
        pass

    alive, peaks = weakref.WeakValueDictionary(), []

    def candidates():
        for n in range(500):
            alive[n] = row = Row(n=n)
            peaks.append(len(alive))
            yield Candidate(row, f"t{n:03}", {str(n): n * 37 % 500 / 2000})

    best = select(candidates(), 2, default_folding())
    assert [each.row["n"] * 37 % 500 for each in best] == [499, 498]
    assert max(peaks) <= HELD * 2


def test_the_command_writes_distinct_texts_as_annotate_would(run):
    result = run("in.txt", "\n".join(TEXTS), "todo.jsonl", "--format", "doccano", "--select", "5")
    assert "Selected: 3," in result.output and "no more texts" in result.output
    run("in.txt", None, "all.jsonl", "--format", "doccano")
    lines, every = (Path(name).read_bytes().splitlines() for name in ("todo.jsonl", "all.jsonl"))
    texts = [json.loads(line)["text"] for line in lines]
    assert set(lines) < set(every) and sum(POST in text for text in texts) == 1
    first = run("in.txt", None, "-", "--select", "1").stdout
    assert json.loads(first)["text"] == texts[0]


def test_it_replaces_no_file(run, tmp_path):
    (todo := tmp_path / "todo.jsonl").write_text("corrected")
    result = run("in.txt", POST, "todo.jsonl", "--select", "1")
    assert result.exit_code == 1 and "may hold corrected labels" in result.output
    assert todo.read_text() == "corrected"

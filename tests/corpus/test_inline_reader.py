import random

import pytest
import spacy
from helpers import ROOT, python

from spacy_zh_attn_ner.corpus import CorpusError, convert
from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.training.corpus import make_corpus

LINE = (
    "[青禾茶社](ORG|+)的[排队](|-)太久[哈哈]，[上周六](DATE)见 [官网](example.com)[图](http://a.b)"
)
TEXT = "青禾茶社的排队太久[哈哈]，上周六见 [官网](example.com)[图](http://a.b)"


def converted(tmp_path, content, encoding="utf-8"):
    (tmp_path / "in.txt").write_bytes(content.encode(encoding))
    report = convert(tmp_path / "in.txt", tmp_path / "out.spacy", "inline")
    return list(map(read_gold, make_corpus(tmp_path / "out.spacy")(spacy.blank("zh")))), report


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_noun_has_a_sentiment_and_is_known_to_be_no_entity(tmp_path, encoding):
    (gold, plain), _ = converted(tmp_path, f"\r\n{LINE}\r\n\r\n今天的天气很好\r\n", encoding)
    assert gold[:3] == (TEXT, [(0, 4, "ORG"), (14, 17, "DATE")], [])
    assert gold.sentiments == {(0, 4): "positive", (5, 7): "negative"}
    assert plain[:4] == ("今天的天气很好", [], [], {})


@pytest.mark.parametrize(
    "broken",
    [
        "[杭州](LOC很美",
        "杭州](LOC)很美",
        "[杭州](LOC|+很美",
        "[杭州]（LOC）",
        "[杭州]（LOC)",
        "[[杭州](LOC)市](LOC)",
        "{{LOC:杭州}很美",
        "[@杭州#LOC很美",
        "[@[@杭州#LOC*]市#LOC*]",
        '[杭州]{"entity": "LOC"',
        '[杭州][{"entity": "LOC"}, {"entity": "GPE"}]',
        "<LOC>杭州很美",
        "<ORG><LOC>杭州</LOC>大学</ORG>",
        '<ENAMEX TYPE="LOC">杭州</ENAMEX>',
    ],
)
def test_a_line_with_broken_markup_is_dropped_and_named(tmp_path, broken):
    golds, report = converted(tmp_path, f"{LINE}\n{broken}\n[杭州](LOC)")
    assert [gold.text for gold in golds] == [TEXT, "杭州"]
    assert "in.txt:2" in report.problems()


@pytest.mark.parametrize(
    "text",
    [
        "[哈哈](转)",
        "[泪](转自微博)",
        "[哈哈](捂脸)",
        "[官网](www.163.com)",
        "[图](IMG_1.JPG)[说明](文档.docx)[首页](https://a.cn/b)[写信](mailto:a)",
        "[1](2)[链接](url)",
        "[哈哈](狗头)",
        "[图] (CNN)[图] (人民网)[1] (2020)",
        "<b>好</b><EM>好</EM><br><GQ><note>好</note>",
        "[@小明]{{x}}[$5]",
    ],
)
def test_links_and_asides_stay_text(tmp_path, text):
    [gold], _ = converted(tmp_path, f"[沈若岚](PER)在[临溪](LOC)说{text}")
    assert gold[:3] == (f"沈若岚在临溪说{text}", [(0, 3, "PER"), (4, 6, "LOC")], [])


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("[甲](PER)[乙](地点)[丙](city)[丁](PER.NAM)", ["PER", "地点", "city", "PER.NAM"]),
        ("[感冒](疾病)[哈哈](转)", ["疾病"]),
        ("[甲](PER)得了[感冒](疾病)", ["PER", "疾病"]),
        ("[甲](DRUG)[乙] (DRUG)<b>[丙](PER)</b><疾病>咳</疾病>", ["DRUG", "DRUG", "PER", "疾病"]),
        ("[甲](PER)[感冒](疾病|-){{症状:咳}}", ["PER", "疾病", "症状"]),
        ("[甲](X)" * 3 + "[乙](疾病)[丙](疾病)[丁](疾病)", ["X"] * 3 + ["疾病"] * 3),
    ],
)
def test_labels_may_be_in_any_script(tmp_path, line, labels):
    [gold], _ = converted(tmp_path, line)
    assert [label for _, _, label in gold[1]] == labels


def test_a_doubtful_label_is_listed(tmp_path):
    _, report = converted(tmp_path, "[甲](PER)得了[感冒](疾病)")
    assert "in.txt:1: '[感冒](疾病)'" in report.problems()


@pytest.mark.parametrize(
    "content",
    [
        'version: "3.1"\nnlu:\n- intent: go\n  examples: |\n    - 去[杭州](LOC)\n'
        "- synonym: 杭州\n  examples: |\n    - 临安\n",
        "## intent:go\n- 去[杭州](LOC)\n\n## synonym:杭州\n- 临安\n",
    ],
)
def test_a_rasa_file_gives_the_examples_of_its_intents(tmp_path, content):
    assert [gold[:2] for gold in converted(tmp_path, content)[0]] == [("去杭州", [(1, 3, "LOC")])]


def test_a_file_without_markup_is_refused(tmp_path):
    with pytest.raises(CorpusError, match="no span such as"):
        converted(tmp_path, '{"text": "杭州", "spans": [[0, 2, "LOC"]]}')


@pytest.mark.parametrize("seed", range(5))
def test_random_spans_come_back(tmp_path, seed):
    rng, line, text, entities = random.Random(seed), "", "", []
    for _ in range(30):
        gap, name = ("".join(rng.choices("甲a😀)|", k=rng.randint(n, 3))) for n in (0, 1))
        text += gap + name
        entities.append((len(text) - len(name), len(text), label := rng.choice(["PER", "地点"])))
        line += f"{gap}[{name}]({label})"
    assert converted(tmp_path, line)[0][0][:2] == (text, entities)


@pytest.mark.slow
def test_the_written_corpus_is_well_formed():
    assert "Labels, of " in python("scripts/check_written.py", cwd=ROOT).stdout

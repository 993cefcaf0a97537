import random

import pytest
from converting import converted

from spacy_zh_attn_ner.corpus import CorpusError

LINE = "19980101-01-001-001/m  张/nr  小雨/nr  在/p  杭州/ns  参观/v  [人民/n  医院/n]nt  。/w\n"
ENTITIES = [("张小雨", "PER"), ("杭州", "LOC"), ("人民医院", "ORG")]


def pku(content, **options):
    return converted(content, "pku", **options)


@pytest.mark.parametrize(
    "content",
    [
        LINE,
        LINE.partition("/m")[2],
        LINE.upper(),
        LINE.replace("  ", "\t"),
        LINE.replace("  ", "\u3000"),
        LINE.replace("]nt", "]/nto").replace("张/nr", "张/nrf").replace("雨/nr", "雨/nrg"),
        f"\n19980101-01-001-000/m\n{LINE} \n".replace("\n", "\r\n").encode("utf-8-sig"),
        LINE.encode("gbk"),
    ],
)
def test_every_spelling_gives_the_same_doc(content):
    result = pku(content, strict=True)
    assert (result.texts, result.entities) == (["张小雨在杭州参观人民医院。"], ENTITIES)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("张 小雨 王 磊 李 文静", "张小雨 王磊 李文静"),
        ("王 磊 李 文静", "王磊 李文静"),
        ("欧阳 明 司马 文静", "欧阳明 司马文静"),
        ("小雨 文静 王 磊", "小雨 文静 王磊"),
        ("史密斯 王 磊 约翰·布朗", "史密斯 王磊 约翰·布朗"),
        ("王 史密斯", "王 史密斯"),
        ("王 小（雨音）", "王小（雨音）"),
        ("王", "王"),
    ],
)
def test_a_list_of_names_is_split(words, names):
    result = pku(" ".join(f"{word}/nr" for word in words.split()), strict=True)
    assert result.entities == [(name, "PER") for name in names.split()]


def test_two_surnames_make_one_name_with_a_warning():
    result = pku("王/nr 李/nr 文静/nr 说/v")
    assert result.entities == [("王李文静", "PER")]
    assert "in.txt:1: '王 李 文静'" in result.report.problems()


@pytest.mark.parametrize(
    ("line", "entities", "dropped"),
    [
        ("[浙江/ns 大学/n]nt", [("浙江大学", "ORG")], 1),
        ("[[浙江/ns 大学/n]nt 医院/n]nt", [("浙江大学医院", "ORG")], 2),
        ("[浙江/ns 日报/n]nz", [("浙江", "LOC")], 0),
        ("[浙江/ns]nt", [("浙江", "ORG")], 0),
        ("王/nr [李/nr 文静/nr 基金/n]nz", [("王", "PER"), ("李文静", "PER")], 0),
    ],
)
def test_compounds(line, entities, dropped):
    result = pku(line, flat=True)
    assert (result.entities, result.problems) == (entities, (0, dropped))


def test_slashes_brackets_and_spaces_can_be_words():
    result = pku("[/w 1/2/m ]/w //w \u3000/w [New/nx York/nx]ns", strict=True)
    assert (result.texts, result.entities) == (["[1/2]/\u3000New York"], [("New York", "LOC")])


@pytest.mark.parametrize(
    ("line", "iob", "cause"),
    [
        ("去/v 杭州 玩/v", "O--O", "word without a tag"),
        ("去/v [人民/n 医院/n", "O----", "never closes"),
        ("人民/n 医院/n]nt 好/a", "----O", "never opens"),
    ],
)
def test_a_broken_line_is_not_taught_as_outside(line, iob, cause):
    result = pku(f"好/a\n{line}")
    assert (result.iob, result.problems) == (["O", iob], (0, 1))
    assert cause in str(result.report) and "in.txt:2" in str(result.report)


def test_another_format_is_refused():
    with pytest.raises(CorpusError, match=r"(?s)not word/tag.*in\.txt:1"):
        pku("张 B-PER\n三 I-PER\n")


def test_random_lines_come_back():
    phrases = {
        "王/nr 磊/nr": ("王磊", "PER"),
        "李/nr 文静/nr": ("李文静", "PER"),
        "欧阳/nr 明/nr": ("欧阳明", "PER"),
        "史密斯/nr": ("史密斯", "PER"),
        "杭州/ns": ("杭州", "LOC"),
        "[王/nr 磊/nr 公司/n]nt": ("王磊公司", "ORG"),
        "[高速/b 公路/n]nz": ("高速公路", None),
        "和/c": ("和", None),
    }
    rng = random.Random(0)
    lines = [rng.choices(list(phrases), k=rng.randint(1, 12)) for _ in range(200)]
    result = pku("\n".join(map("  ".join, lines)))
    assert result.texts == ["".join(phrases[each][0] for each in line) for line in lines]
    assert result.entities == [phrases[each] for line in lines for each in line if phrases[each][1]]

import random

import pytest
from xlsxwriter import Workbook

from spacy_zh_attn_ner.files.names import read_names
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.util.errors import InputError

LABELLED = [("华为", "ORG", ""), ("李雷", "PER", "")]
BARE = [("华为", "NAME", ""), ("李雷", "NAME", "")]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (path := tmp_path / "names.txt").write_bytes(content.encode(encoding))
        return read_names(Source(path), Encodings())

    return read


@pytest.mark.parametrize(
    "content",
    [
        "华为\tORG\n李雷\tPER\n",
        "华为,ORG\r\n\r\n李雷，PER\r\n,\r\n",
        "华为;ORG\r李雷;PER\r",
        "华为 ORG\n李雷  PER",
        '"华为", "ORG"\n"李雷", "PER"',
        "名称,类型\n华为,ORG\n李雷,PER\n名称,类型",
        "Label\tName\nORG\t华为\nPER\t李雷",
        "ORG,华为\nPER,李雷",
        "1,华为,ORG\n2,李雷,PER",
        ",name,label\n0,华为,ORG\n1,李雷,PER",
        "监测名单,,\n序号,品牌,类别,备注\n1,华为,ORG,好\n2,李雷,PER,",
        "目标,类型\n华为,ORG\n李雷,PER",
        "华为 300 nt\n李雷 nr",
        "华为\t300\tnt\n李雷\t2\tnr",
        "华为,300,ORG\n李雷,2,PER",
        "华为 300 ORG\n李雷 2 PER",
        "华为\tORG\n李雷,PER",
        "监测名单,3月\n序号,名称,类型\n1,华为,ORG\n2,李雷,PER",
        '{ "pattern": "华为", "label": "ORG" }\n\t{"pattern": "李雷", "label": "PER"}',
        '{"pattern": "华为", "label": "ORG"}\n{"pattern": "李雷", "label": "PER"}',
    ],
)
def test_every_layout_gives_the_same_entries(read, content):
    assert read(content) == LABELLED


@pytest.mark.parametrize(
    "content",
    [
        "华为\r李雷\r",
        "\ufeff品牌\n华为\n\n李雷 ",
        "监测名单\n名称\n华为\n李雷",
        '"华为"\n"李雷"',
        "华为 300\n李雷 2",
        "华为 300 nz\n李雷",
        "华为 \t 300\n李雷 \t 2",
        "1\t华为\n2\t李雷",
        "华为,300,5\n李雷,2,7",
        '```\n名称,备注\n"华为\n李雷",好\n```',
        "排名,品牌\n3,华为\n9,李雷",
        "行业,品牌\n手机,华为\n手机,李雷",
        "品牌,所属行业\n华为,通信\n李雷,教育",
    ],
)
def test_a_name_needs_no_label_and_a_number_is_none(read, content):
    assert read(content) == BARE


@pytest.mark.parametrize(
    "names",
    [
        ["iPhone 15", "Mate 60"],
        ["小米 14", "华为"],
        ["360", "华为"],
        ["维生素 c", "小米 14"],
        ["华为", "小米", "你好，李焕英"],
        ["Excel", "Word"],
    ],
)
def test_a_name_may_hold_spaces_and_numbers(read, names):
    assert [entry.pattern for entry in read("\n".join(names))] == names


def test_a_label_that_could_be_a_heading(read):
    assert read("华为,品牌\n海底捞,餐饮") == [("华为", "品牌", ""), ("海底捞", "餐饮", "")]
    for label in ("company", "NAME", "姓名", "ASPECT"):
        assert read(f"价格,{label}\n产品,{label}") == [("价格", label, ""), ("产品", label, "")]
    assert read("品牌,华为\n品牌,小米") == [("华为", "品牌", ""), ("小米", "品牌", "")]


def test_a_header_alone_is_no_entry(read):
    assert read("名称,类型") == read("品牌,别名") == read("") == []


def test_ids_are_text_and_aliases_share_one(read):
    assert read('华为,ORG,12\n{"pattern": "HW", "id": 12}') == [
        ("华为", "ORG", "12"),
        ("HW", "NAME", "12"),
    ]
    entries = read("品牌,别名1,别名2\n华为,HUAWEI/菊厂,华为\n小米,-,无", "gbk")
    assert [(e.pattern, e.id) for e in entries] == [
        *((name, "华为") for name in ("华为", "HUAWEI", "菊厂")),
        ("小米", "小米"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("华为,ORG\nApple, Inc.,ORG", "names.txt:2: .* in quotes"),
        ('华为,ORG\n"小米,ORG\n李雷,PER', "names.txt:2: a quote is not closed"),
        ("华为,小米,苹果,三星", "names.txt:1: .* on a line of its own"),
        ("1001,华为,手机\n1007,李雷,歌手", "names.txt:1: .* Add a header"),
        ("手机,华为\n手机,小米\n汽车,蔚来\n汽车,理想", "names.txt:1: .* Add a header"),
        ('华为\n{"label": "ORG"}', "names.txt:2: .* no name"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("seed", range(30))
def test_a_header_settles_any_order_of_columns(read, seed):
    rng = random.Random(seed)
    entries = [
        ("".join(rng.sample("甲乙丙丁, x1", 3)) + "社", "X", str(rng.randrange(99)))
        for _ in range(5)
    ]
    order, mark = rng.sample(range(3), 3), rng.choice(",\t;")
    rows = [("名称", "类型", "ID"), *entries]
    content = "\n".join(mark.join(f'"{row[n]}"' for n in order) for row in rows)
    assert read(content) == [(name.strip(), *rest) for name, *rest in entries]


def test_a_workbook(tmp_path):
    with Workbook(path := tmp_path / "names.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["名单"], [], ["名称", "类型", "id"], [360, "ORG", 12]]):
            sheet.write_row(number, 1, row)
    assert read_names(Source(path), Encodings()) == [("360", "ORG", "12")]

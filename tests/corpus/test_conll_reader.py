import random

import pytest
from converting import converted, random_spans, tagged

from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.doc.extensions import get_value

# Prefixes for: a whole entity, its first token, its middle, its last.
SCHEMES = {"BIO": "BBII", "IOB1": "IIII", "BIOES": "SBIE", "BMES": "SBME", "BILUO": "UBIL"}


def to_tags(spans, length, scheme, joiner):
    single, first, middle, last = SCHEMES[scheme]
    tags = ["O"] * length
    for start, end, label in spans:
        prefixes = [single] if end - start == 1 else [first, *middle * (end - start - 2), last]
        if scheme == "IOB1" and start and tags[start - 1][2:] == label:
            prefixes[0] = "B"
        if joiner == "_":
            prefixes = [prefix.lower() for prefix in prefixes]
        tags[start:end] = [f"{prefix}{joiner}{label}" for prefix in prefixes]
    return tags


@pytest.mark.parametrize(("joiner", "separator"), [("-", " "), ("_", "\t")])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_random_spans_come_back(scheme, joiner, separator):
    rng = random.Random(scheme + joiner)
    texts = ["".join(rng.choices("王小明在京#OB20-_😀", k=rng.randint(1, 15))) for _ in range(60)]
    spans = [random_spans(rng, len(text)) for text in texts]
    sentences = [
        zip(text, to_tags(each, len(text), scheme, joiner), strict=True)
        for text, each in zip(texts, spans, strict=True)
    ]
    content = "\n\n".join("\n".join(map(separator.join, rows)) for rows in sentences)
    result = converted(content, strict=True)
    assert result.texts == texts
    assert result.offsets == spans


@pytest.mark.parametrize(
    "tags",
    ["B-PER M-PER E-PER", "B-PER I-PER I-PER", "B-PER I-PER E-PER", "B_PER I_PER L_PER"],
)
def test_a_name_is_one_entity(tags):
    assert converted(tagged("王小明", tags), strict=True).entities == [("王小明", "PER")]


@pytest.mark.parametrize(
    "content",
    [
        "张 B-PER\n三 I-PER\n来 O",
        "张\tb-PER\t\n三\ti-PER \n来\to\n\n\n",
        "  张   B-PER\n  三\u3000I-PER\n  来 \tO\n",
        "1\t张\tB-PER\n2\t三\tI-PER\n3\t来\tO\n",
        "s1 0 张 B-PER\ns1 1 三 I-PER\ns1 2 来 O\n",
        "张 nr B-NP B-PER\n三 m I-NP I-PER\n来 u B-VP O\n",
        "张 B-PER B-NP\n三 I-PER I-NP\n来 O O\n",
        "张 B-PER B-nr\n三 I-PER E-nr\n来 O S-v\n",
        "张 B-PER 0\n三 I-PER 0\n来 O 0\n",
        "张 B-PER B\n三 I-PER E\n来 O S\n",
        "张\tnr\tB-PER\n三\t\tI-PER\n来\tv\tO\n",
        "B-PER 张\nI-PER 三\nO 来\n",
        "-DOCSTART- -X- -X- O\n\n# id = 1\n#note\n张 B-PER\n三 I-PER\n来 O\n \t\n",
        "张三 B-PER\n来 O\n",
        "张 PER-B\n三 PER_i\n来 O\n",
        "张,B-PER\n三,I-PER\n来,O\n,\n",
        "张, B-PER\n三, I-PER\n来, O\n",
        '"1";"张";"B-PER"\n"2";"三";"I-PER"\n"3";"来";"O"\n',
    ],
)
def test_layouts(content):
    result = converted(content, strict=True)
    assert (result.texts, result.iob, result.entities) == (["张三来"], ["BIO"], [("张三", "PER")])


@pytest.mark.parametrize("separator", ["", " ", "\t", "\u3000", "\n\n", "-DOCSTART- O"])
def test_sentence_separators(separator):
    assert converted(f"去 O\n{separator}\n来 O\n").texts == ["去", "来"]


@pytest.mark.parametrize("layout", ["{} {}", "{}\t{}", "7\t{}\t{}", "7 {} x {}", "{}\tx\t{}"])
@pytest.mark.parametrize("token", ["\u3000", " ", "#", "\u2028", "\ufeff"])
def test_odd_tokens_survive(token, layout):
    rows = [("去", "O"), (token, "O"), ("甲", "B-ORG"), (token, "I-ORG"), ("乙", "I-ORG")]
    result = converted("\n".join(layout.format(*row) for row in rows), strict=True)
    assert result.texts == [f"去{token}甲{token}乙"]
    assert result.entities == [(f"甲{token}乙", "ORG")]


@pytest.mark.parametrize(
    ("tokens", "tags", "text", "entity"),
    [
        ("我 买了 iPhone 15 Pro 。", "O O B-X I-X I-X O", "我买了iPhone 15 Pro。", "iPhone 15 Pro"),
        ("我 买 了 一 台 新 的 Mate 60", "O O O O O O O O B-X", "我买了一台新的Mate 60", "60"),
        ("选择 A B ， C", "O B-X O O O", "选择A B，C", "A"),
        ("买 i P a d 2", "O B-X I-X I-X I-X I-X", "买iPad2", "iPad2"),
    ],
)
def test_only_latin_words_get_spaces(tokens, tags, text, entity):
    result = converted(tagged(tokens.split(), tags), strict=True)
    assert (result.texts, result.entities) == ([text], [(entity, "X")])


def test_a_token_between_tabs_may_hold_a_space():
    assert converted("去\tO\nNew York\tB-LOC\n了\tO\n").entities == [("New York", "LOC")]


@pytest.mark.parametrize(
    ("tags", "entities", "repairs"),
    [
        ("B-PER.NAM I-PER.NAM I-PER.NOM I-PER.NOM", ["甲乙", "丙丁"], 1),
        ("O I-X I-X O", ["乙丙"], 1),
        ("M-X E-X O E-X", ["甲乙", "丁"], 2),
        ("B-X M-X O S-X", ["甲乙", "丁"], 1),
        ("B-X E-X E-X B-X", ["甲乙", "丙", "丁"], 2),
        ("B-X B-X L-X U-X", ["甲", "乙丙", "丁"], 1),
        ("S-X B-X I-X O", ["甲", "乙丙"], 0),
        ("I-X I-X B-X I-Y", ["甲乙", "丙", "丁"], 0),
    ],
)
def test_broken_sequences_are_repaired(tags, entities, repairs):
    result = converted(tagged("甲乙丙丁", tags))
    assert [text for text, _ in result.entities] == entities
    assert result.problems == (repairs, 0)


def test_strict_names_the_line():
    with pytest.raises(CorpusError, match=r"in\.txt:3: PER\.NOM '丙丁'"):
        converted(tagged("甲乙丙丁", "B-PER.NAM I-PER.NAM I-PER.NOM I-PER.NOM"), strict=True)


@pytest.mark.parametrize("bad", ["小 X-PER", "小", "小 I-", "小 I-PER\0", "小 I-PER 多"])
def test_a_bad_row_leaves_its_entity_missing(bad):
    result = converted(f"王 B-PER\n{bad}\n明 I-PER\n在 O\n京 B-LOC\n")
    assert (result.texts, result.iob, result.problems) == (["王小明在京"], ["---OB"], (0, 1))
    assert f"in.txt:2: {bad!r}" in str(result.report)


def test_a_quote_saved_by_a_spreadsheet():
    assert converted('说\tO\n""""\tO\n').texts == ['说"']


def test_labels_that_differ_only_in_spelling_are_pointed_out():
    report = str(converted(tagged("京沪杭苏李", "S-LOC S-loc S-ＬＯＣ S-LOC. S-PER")).report)
    assert report.count("another case") == 4


@pytest.mark.parametrize("delimiter", ["\t", " ", ",", ";"])
@pytest.mark.parametrize("above", [["token|tag"], ["字|标签"], ["表 1 语料|", "|", "字|tag"]])
def test_a_title_and_a_header_stay_out_of_the_text(above, delimiter):
    result = converted("\n".join([*above, "京|S-LOC", "|", "去|O"]).replace("|", delimiter))
    assert (result.texts, result.entities) == (["京", "去"], [("京", "LOC")])
    assert "heading above the rows" in str(result.report)


@pytest.mark.parametrize("comma", [",", '","'])
def test_a_comma_is_a_token_between_commas(comma):
    assert converted(f'去,O\n{comma},O\n"""",O\n ,O\n京,S-LOC', strict=True).texts == ['去," 京']


def sentiments(result):
    return [[(e.text, get_value("sentiment", e)) for e in doc.ents] for doc in result.docs]


@pytest.mark.parametrize("none", ["-100", "-999", "-", "O", ""])
@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_a_polarity_column_gives_sentiments(delimiter, none):
    rows = f"青|B-ASP|Positive\n禾|I-ASP|Positive\n在|O|{none}\n京|B-ASP|{none}\n了|O|{none}"
    result = converted(rows.replace("|", delimiter), strict=True)
    assert sentiments(result) == [[("青禾", "positive"), ("京", None)]]
    assert "sentiments from column 3" in str(result.report)


def test_the_polarity_may_come_first():
    assert sentiments(converted("Positive B-ASP 茶\n-100 O 好")) == [[("茶", "positive")]]


def test_polarities_that_are_numbers_become_classes():
    result = converted("茶 B-ASP 2\n好 O -1\n\n饭 B-ASP 0\n差 O -1", strict=True)
    assert sentiments(result) == [[("茶", "2")], [("饭", "0")]]


def test_the_copies_of_a_sentence_for_each_aspect_make_one_doc():
    copy = "茶 B-ASP {}\n好 O -100\n饭 B-ASP {}\n差 O -100\n\n".format
    result = converted((copy("Positive", -100) + copy(-100, "Negative")) * 2, strict=True)
    assert sentiments(result) == [[("茶", "positive"), ("饭", "negative")]] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("-DOCSTART- -X- O\n我在北京工作 -X- _ O\n\n李雷去上海 -X- _ B-PER\n", "JSON export"),
        ("北0\tB-GPE.NAM\n京1\tI-GPE.NAM\n20\tO\n", "--format weibo"),
        ('{"text": "北京", "spans": []}\n', "in.txt:1: .* not a token and a tag"),
        (tagged("王小明", "B M E"), "such as O, B-PER"),
        (tagged("我和欧阳小明来", "O O PER PER PER PER O"), "in.txt:3: '欧 PER'"),
        (tagged("小明来", "PER PER O"), "such as O, B-PER"),
        ("\n-DOCSTART- O\n# nothing\n", "no text"),
    ],
)
def test_other_files_are_refused(content, cause):
    with pytest.raises(CorpusError, match=cause):
        converted(content)


def test_weibo_positions_are_stripped():
    tokens = ["北0", "京1", "20", "01", "#0", "哈12", "510", "\ufffd\ufffd0"]
    result = converted(tagged(tokens, "B-GPE.NAM I-GPE.NAM" + " O" * 6), "weibo", strict=True)
    assert (result.texts, result.entities) == (["北京20#哈5\ufffd\ufffd"], [("北京", "GPE.NAM")])


def test_weibo_reports_a_token_without_a_position():
    result = converted(tagged(["北0", "京1", "好"], "O O O"), "weibo")
    assert (result.texts, result.problems) == (["北京好"], (1, 0))


def test_weibo_refuses_plain_characters():
    with pytest.raises(CorpusError, match="--format conll"):
        converted(tagged("北京", "B-LOC I-LOC"), "weibo")


def test_universal_ner_has_comments_indices_words_and_annotators():
    rows = [
        "1\t王小明\tB-PER\t-\tann",
        "2\t在\tO\t-\t-",
        "3\t北京\tB-ORG\t-\tann",
        "4\t大学\tI-ORG\t-\tann",
    ]
    content = "\n".join(
        ["# newdoc id = n1", "# sent_id = n1-1", "# text = 王小明在北京大学", *rows]
    )
    result = converted(content, strict=True)
    assert result.texts == ["王小明在北京大学"]
    assert result.entities == [("王小明", "PER"), ("北京大学", "ORG")]


@pytest.mark.parametrize(
    ("layout", "ids"),
    [
        ("{0},{1},{2}", ["1"] * 3 + ["2"] * 3),
        ("{1}\t{2}\t{0}", ["s9"] * 3 + ["s10"] * 3),
        ("{0},{1},{2}", ["Sentence: 1", "", "", "Sentence: 2", "", ""]),
    ],
)
def test_a_column_of_sentence_ids_ends_the_texts(layout, ids):
    rows = zip(ids, "张三来去北京", ["B-PER", "I-PER", "O", "O", "B-LOC", "I-LOC"], strict=True)
    result = converted(
        "\n".join(layout.format(*r) for r in [("sentence_id", "word", "tag"), *rows])
    )
    assert (result.texts, result.iob) == (["张三来", "去北京"], ["BIO", "OBI"])


def test_sentence_ids_may_start_again_in_each_document():
    rows = (f"d{doc},{sent},{char},O" for doc in (1, 2) for sent in (1, 2) for char in "你好")
    assert converted("\n".join(rows)).texts == ["你好"] * 4


@pytest.mark.parametrize(
    "cells", ["123456", "001233", "000110", "nnnvvv", ["Q1", "", "", "", "Q2", ""]]
)
def test_other_columns_end_no_text(cells):
    rows = (f"{char},{cell},O" for char, cell in zip("张三来去北京", cells, strict=True))
    assert converted("\n".join(rows)).texts == ["张三来去北京"]

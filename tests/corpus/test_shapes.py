"""Every shape gives the corpus of the clean file, and a shape that cannot be read is refused."""

import pytest
from converting import converted, from_rows
from samples import CHARS, CLEAN, FILES, ROWS, SPANS, TAGS, TEXT, columns, json_lines, spans

from spacy_zh_attn_ner.corpus import CorpusError, convert


def docbin(folder, format, content):
    (folder / "in").write_text(content, "utf-8")
    convert(folder / "in", folder / "out.spacy", format, strict=True)
    return (folder / "out.spacy").read_bytes()


def test_the_clean_file():
    result = from_rows(*CLEAN, strict=True)
    assert (result.texts, result.offsets) == ([TEXT], [SPANS])


@pytest.mark.parametrize("name", FILES)
def test_each_shape_gives_the_docbin_of_the_clean_file(tmp_path, name):
    assert docbin(tmp_path, *FILES[name]) == docbin(tmp_path, "jsonl", json_lines(CLEAN))


def test_a_polarity_column_gives_the_docbin_of_spans_with_sentiments(tmp_path):
    rows = spans(
        "spans", lambda s, e, t, q: {"start": s, "end": e, "label": t, "sentiment": "neutral"}
    )
    polar = columns(lambda char, tag: f"{char} {tag} {-100 if tag == 'O' else 'Neutral'}")
    assert docbin(tmp_path, "conll", polar) == docbin(tmp_path, "jsonl", json_lines(rows))


def test_the_rows_of_a_text_are_joined_wherever_they_stand():
    def ask(prompt, *results, text=TEXT):
        return {"content": text, "prompt": prompt, "result_list": list(results)}

    first, *others = ROWS["UIE"]
    relation = ask("沈若岚的店", {"text": "青禾茶社", "start": 9, "end": 13})
    opinion = ask("情感倾向[正向,负向]", {"text": "正向", "start": -7, "end": -5})
    result = from_rows(first, ask("PER", text="你好"), relation, opinion, *others, strict=True)
    assert (result.offsets, result.iob[1]) == ([SPANS, []], "OO")
    assert "Ignored relations: 1" in str(result.report)


@pytest.mark.parametrize(
    ("index", "iob"), [([0, 1], "BIO"), ([1], "OBO"), ([0, 2], "---")], ids=str
)
def test_an_index_lists_every_token(index, iob):
    rows = [{"sentence": list("北京好"), "ner": [{"index": index, "type": "LOC"}]}]
    assert from_rows(*rows).iob == [iob]


def test_an_empty_list_under_an_unknown_key_means_no_entities():
    empty = {"text": "你好", "命名实体": []}
    result = from_rows(empty, *ROWS["unknown key"], empty, {"text": "你好"}, strict=True)
    assert [result.iob[n] for n in (0, 2, 3)] == ["OO", "OO", "--"]
    assert "Spans from the field '命名实体'" in str(result.report)


@pytest.mark.parametrize(
    "annotation",
    [
        {"spo_list": [["青禾茶社", "情感", "正向"]]},
        {"entities": [{"name": "沈若岚", "type": "PER"}]},
        {"entities": {"PER": ["沈若岚"]}},
        {"entities": {"沈若岚": [0, 3]}},
        {"spans": [{"start": 0, "end": 3, "sort": "PER"}]},
        {"spans": [{"left": 0, "right": 3, "label": "PER"}]},
        {"label": [], "events": [{"mentions": [{"word": "沈若岚", "span": [0, 3]}]}]},
        {"label": '[[0, 3, "PER"]]'},
        {"labels": ["PER", "PER", "PER", *["O"] * 4, *["X"] * 7]},
        {"人名": "沈若岚"},
        {"label": "人名：沈若岚"},
        {"output": "沈若岚(PER)、临溪县(LOC)"},
        {"output": {"PER": "沈若岚"}},
        {"entity": "沈若岚", "type": "PER"},
        {"entity_label": "PER", "start_position": [0], "end_position": [2]},
        {"predictions": [[0, 3, "PER"]]},
    ],
    ids=str,
)
def test_annotation_that_cannot_be_read_is_refused_with_the_fields(annotation):
    with pytest.raises(CorpusError, match=r"in\.txt:2: ") as refusal:
        from_rows({"text": "你好"}, {"text": TEXT, **annotation})
    named = str(refusal.value).partition("Its fields are")[2]
    assert all(repr(key) in named for key in ("text", *annotation))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"tokens": CHARS, "ner_tags": [1, 2, 2] + [0] * 11}, "replace them with their names"),
        ({"text": TEXT, "labels": [0] * 14}, "replace them with their names"),
        ({"text": TEXT, "labels": TAGS[1:]}, "more or fewer tags"),
        (spans("spans", lambda s, e, t, q: [3 * s + 20, 3 * e + 20, t])[0], "Most spans"),
    ],
)
def test_other_refusals(row, cause):
    with pytest.raises(CorpusError, match=cause):
        from_rows(row, row)


@pytest.mark.parametrize(
    ("other", "iob"),
    [
        ({"entities": [], "relations": [{"from_id": 0, "to_id": 1, "type": "开"}]}, "OOOO"),
        ({"entity_list": [], "meta": {"city": "杭州"}, "title": "杭州"}, "OOOO"),
        ({"tags": [], "date": [2024, 1, 2], "label": "b-side"}, "----"),
        ({"tags": ["travel"], "labels": [0, 1], "user": {"name": "小明"}}, "----"),
        ({"tokens": [{"text": "我在", "start": 0, "end": 2, "id": 0}]}, "----"),
    ],
)
def test_other_fields_are_no_annotation(other, iob):
    assert from_rows({"text": "我在杭州", **other}, strict=True).iob == [iob]


def test_a_field_that_also_stands_beside_spans_is_metadata():
    rows = [CLEAN[0], *[{"text": TEXT}] * 2]
    assert len(from_rows(*(row | {"keywords": ["茶社"]} for row in rows), strict=True).docs) == 3
    rows = [row | {"tags": [{"name": "旅游"}]} for row in (*CLEAN, {"text": "你好", "spans": []})]
    assert from_rows(*rows, strict=True).iob[1] == "OO"


def test_a_string_that_is_in_its_text_by_chance_is_no_annotation():
    rows = [{"text": text, "source": "微博", "cut": " ".join(text)} for text in ("发微博", "你好")]
    assert from_rows(*rows, strict=True).iob == ["---", "--"]


def test_a_few_rows_with_unread_annotation_are_reported():
    result = from_rows(*CLEAN * 2, {"text": TEXT, "spo_list": [["青禾茶社", "情感", "正向"]]})
    assert "in.txt:3: 'spo_list'" in str(result.report) and result.problems == (0, 1)


TABLE = 'id,text,label\n1,我在杭州,"[[2, 4, ""LOC""]]"\n2,你好,[]\n'


@pytest.mark.parametrize(
    ("content", "format", "cause"),
    [
        (TABLE, "jsonl", r"in\.txt:1 starts a table"),
        (f"一月的标注\n\n{TABLE}", "conll", r"is a title above the header\. .*:3 starts a table"),
        (f"一月的标注,,\n{TABLE}", "inline", "is a title above the header"),
        ('一月的标注\n[{"text": "北京"}]', "jsonl", "is a title above the JSON"),
        (FILES["tags"][1], "pku", "Use --format jsonl"),
        (FILES["CSV"][1], "jsonl", "Use --format conll"),
    ],
)
def test_a_refusal_says_what_the_file_is(content, format, cause):
    with pytest.raises(CorpusError, match=cause):
        converted(content, format)


PERSON, PLACE = [[0, 3, "PER"]], [[4, 7, "LOC"]]


@pytest.mark.parametrize(
    "two",
    [
        {"entities": PLACE, "label": PERSON},
        {"entities": PERSON, "label": [[0, 3, "ORG"]]},
        {"persons": PERSON, "places": PLACE},
        {"entities": PERSON, "places": PLACE},
        {"entities": PERSON, "ner_tags": TAGS},
        {"ents": PERSON + PLACE, "label": PERSON},
    ],
    ids=str,
)
def test_a_second_field_of_other_entities_is_refused(two):
    with pytest.raises(CorpusError, match="in.txt:2: the fields {!r} and {!r}".format(*two)):
        from_rows(*CLEAN, {"text": TEXT, **two})


@pytest.mark.parametrize(
    "second",
    [
        {"ner_tags": TAGS},
        {"ner_tags": [1] * len(TEXT)},
        {"ents": PERSON},
        {"label": [[start, end - 1, label] for start, end, label in SPANS]},
        {"fine": [[4, 7, "county"]]},
        {"predictions": [[0, 2, "PER"]], "relation_list": [[0, 3, 9, 13, "owns"]]},
    ],
    ids=str,
)
def test_a_second_field_that_adds_no_entity_is_harmless(second):
    assert from_rows(CLEAN[0] | second, strict=True).offsets == [SPANS]

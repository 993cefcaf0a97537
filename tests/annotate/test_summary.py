import csv
import json
from datetime import date
from html.parser import HTMLParser
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.annotate.fields import Fields, to_line
from spacy_zh_attn_ner.annotate.outputs import WRITERS
from spacy_zh_attn_ner.annotate.summary.days import day_of
from spacy_zh_attn_ner.annotate.summary.posts import PostReader


def post(content, *ents, core=(), **fields):
    def as_dict(name, sentiment, score=0.8, label="ORG", **more):
        start = content.index(name)
        location = {"text": name, "label": label, "start": start, "end": start + len(name)}
        return (
            location
            | {"confidence": 1.0, "sentiment": sentiment, "sentiment_scores": {sentiment: score}}
            | more
        )

    found = [as_dict(*ent[:4], **dict(ent[4:])) for ent in ents]
    mentions = [[ent["start"], ent["end"]] for ent in found if ent["text"] in core]
    return fields | {"内容": content, "ents": found, "core_entities": [{"mentions": mentions}]}


POSTS = [
    post(
        "天气不错。华为很好！",
        ("华为", "positive"),
        core=["华为"],
        site="微博",
        time="2026/1/30 8:00",
    ),
    post(
        "華為最好，华为公司也行",
        ("華為", "positive", 0.9),
        ("华为公司", "neutral"),
        site="知乎",
        time="2026年1月31日",
    ),
    post(
        "昨天华为太差",
        ("昨天", None, 1, "DATE"),
        ("华为", "negative"),
        site="微博",
        time="2026-01-31",
    ),
    post(
        "小米和MI",
        ("小米", "neutral", 1, "BRAND", ("id", "7")),
        ("MI", "neutral", 1, "BRAND", ("id", "7")),
        site="微博",
        time="",
    ),
    post("没有名字", site="微博", time=""),
]


@pytest.fixture
def summarize(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def summarize(*options, posts=POSTS, source="in.jsonl", target="out.csv"):
        Path("in.jsonl").write_text("\n".join(map(json.dumps, posts)))
        return CliRunner().invoke(
            app, ["summarize", source, target, *options], catch_exceptions=False
        )

    return summarize


def table(*columns):
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        return [[row[name] for name in columns] if columns else row for row in csv.DictReader(file)]


def test_spellings_and_aliases_are_one_row(summarize):
    assert "Texts: 5. Entities: 2." in summarize().stderr
    assert table()[0] == {
        "entity": "华为", "label": "ORG", "id": "", "spellings": "华为; 華為; 华为公司",
        "mentions": "4", "texts": "3", "core": "1", "positive": "2", "neutral": "1",
        "negative": "1", "net_sentiment": "0.25",
        "praise": "華為最好，华为公司也行", "blame": "昨天华为太差",
    }  # fmt: skip
    assert table("id", "spellings", "mentions", "texts")[1] == ["7", "小米; MI", "2", "1"]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("SITE", [["微博", "2", "0.0"], ["知乎", "2", "0.5"]]),
        ("time", [["2026-01-30", "1", "1.0"], ["2026-01-31", "3", "0.0"]]),
        ("day", [["2026-01-30", "1", "1.0"], ["2026-01-31", "3", "0.0"]]),
    ],
)
def test_it_splits_by_a_column_or_by_day(summarize, by, expected):
    summarize("--by", by, "--label", "org")
    assert table(by, "mentions", "net_sentiment") == expected


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        (["--by", "brand"], {}, "no 'brand'. Their fields are 'site', 'time', '内容'"),
        (["--label", "PER"], {}, "The labels are: BRAND, DATE, ORG"),
        (
            [],
            {"posts": [POSTS[0], {"text": "华为"}]},
            "in.jsonl:2: this is not a row that `annotate` wrote",
        ),
        ([], {"posts": [POSTS[0] | {"内容": "改了"}]}, "no field has its entities"),
        ([], {"target": "out.pdf"}, "must end in .html, .csv, .xlsx"),
        ([], {"source": "out.csv"}, "is in the input"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(summarize, options, settings, message):
    assert message in summarize(*options, **settings).stderr
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_annotates_tables_give_the_same_summary_as_its_jsonl(run, summarize, suffix):
    rows = [
        {"title": "华为很好", "text": "@王建军 去了南京。"},
        {"title": "", "text": "'@你好，去了南京"},
        {"title": "", "text": "你好\r\n去了南京"},
        {"title": "", "text": "好。" * 16_000 + "他去了南京"},
    ]
    summaries = []
    for name in ("found.jsonl", f"found.{suffix}"):
        run("posts.jsonl", "\n".join(map(json.dumps, rows)), name, "--title-field", "title")
        summarize(source=name)
        summaries.append(table())
    assert summaries[0] == summaries[1]
    assert {"华为", "南京"} <= {row["entity"] for row in summaries[0]}


def test_a_quote_comes_from_the_text_and_not_from_a_keyword(summarize):
    summarize(posts=[post("华为太差了", ("华为", "negative"), keyword="华为")])
    assert table("blame") == [["华为太差了"]]


def test_the_page_keeps_text_as_text_and_fetches_nothing(summarize):
    bad = '"><img src=x>$title'
    summarize(
        "--by",
        bad,
        posts=[post(f"{bad}好{bad}", (bad, bad, 1, bad), time="2026-01-31", **{bad: bad})],
        target="out.html",
    )
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed(Path("out.html").read_text("utf-8"))
    assert not [tag for tag, attrs in tags if tag == "img" or {"src", "href"} & dict(attrs).keys()]
    assert {"svg", "mark", "input"} <= {tag for tag, _ in tags}
    assert bad in texts


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-31T23:59:00+08:00",
        "2026.1.31",
        "2026年01月31日 08:30",
        "Sat Jan 31 17:46:55 +0800 2026",
    ],
)
def test_dates_as_exports_write_them(text):
    assert day_of(text) == date(2026, 1, 31)


@pytest.mark.parametrize(
    "value", ["01/02/2026", "2026-02-31", "2026年1月31日，华为发布", 20260131, None]
)
def test_what_may_be_misread_is_no_date(value):
    assert day_of(value) is None


def test_a_name_with_half_an_emoji_survives_a_csv_file(tmp_path):
    row = post("华\ufffd为很好", ("华\ufffd为", "positive")) | {
        "note": "别的",
        "内容": "华\ud83d为很好",
    }
    WRITERS["csv"]([to_line(row)], Fields("内容"), path := tmp_path / "found.csv")
    assert [each.text for each in PostReader(path, None, ()).posts()] == ["华\ufffd为很好\n"]

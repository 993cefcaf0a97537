"""The pipeline that comes with the package. None of these sentences trained it."""

import json
import random
import shutil
import subprocess
import zipfile

import pytest
import spacy
from helpers import ROOT, assert_same_answers, names, python, write_corpus
from spacy.cli.evaluate import evaluate
from spacy.cli.info import info
from typer.testing import CliRunner

from spacy_zh_attn_ner import READY
from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.annotate.loading import PipelineOptions

NAME = "spacy_zh_attn_ner"
TEXT = "青禾茶社昨天被罚3万元，远舟物流的服务却越来越好。"
EXPECTED = [
    ("青禾茶社", "ORG", "negative"),
    ("昨天", "DATE", None),
    ("3万元", "MONEY", None),
    ("远舟物流", "ORG", "positive"),
]
CASES = {
    TEXT: EXPECTED,
    "出席：顾北辰 王芳 沈若岚": [(name, "PER", "neutral") for name in ("顾北辰", "王芳", "沈若岚")],
    "华为手机很好用": [("华为", "ORG", "positive")],
    "海底捞服务太差了": [("海底捞", "ORG", "negative")],
    "远舟物流投诉量大幅上升": [("远舟物流", "ORG", "negative")],
    "远舟物流故障率大幅下降": [("远舟物流", "ORG", "positive")],
    "临溪市长顾北辰": [("临溪", "LOC", "neutral"), ("顾北辰", "PER", "neutral")],
    "（青禾茶社）": [("青禾茶社", "ORG", "neutral")],
}


@pytest.fixture(scope="module")
def ready():
    return spacy.load(NAME)


def described(doc):
    return [(ent.text, ent.label_, ent._.sentiment) for ent in doc.ents]


@pytest.mark.parametrize("text", CASES)
def test_names_and_their_sentiment(ready, text):
    assert described(ready(text)) == CASES[text]


def test_none_of_those_sentences_is_in_the_written_corpus():
    written = "".join(path.read_text("utf-8") for path in ROOT.glob("assets/written/*/*.txt"))
    assert [name for name in ("青禾茶社", "远舟物流", "顾北辰", "沈若岚") if name in written] == []


@pytest.mark.parametrize("text", ["新款iPhone15ProMax发布", "EXO成员"])
def test_no_entity_splits_a_latin_word(ready, text):
    (ent,) = ready(text).ents
    assert ent.text == text.strip("新款发布成员")


def test_traditional_text_gives_what_simplified_gives(ready):
    doc, twin = ready.pipe(["華為昨天在臺北發佈了新手機。", "华为昨天在台北发布了新手机。"])
    assert names(doc) == [("華為", "ORG"), ("昨天", "DATE"), ("臺北", "LOC")]
    assert_same_answers([doc], [twin])


def test_regular_values_are_found_whole(ready):
    rng, frames = random.Random(0), ["{}", "据说是{}，不知真假", "表格里写着{}。", "王芳说{}就行"]
    forms = {
        "DATE": ["{y}年{m}月{d}日", "{m}月{d}日", "{y}-{m:02}-{d:02}", "{y}年"],
        "MONEY": ["{n}元", "{m}.{d}亿元", "{n}万美元", "￥{n}"],
        "PERCENT": ["{d}%", "{d}.{m}％"],
    }
    for label, form in [(key, each) for key in forms for each in forms[key]] * 5:
        y, m, d, n = (rng.randint(*r) for r in [(1990, 2030), (1, 12), (1, 28), (1, 9999)])
        value = form.format(y=y, m=m, d=d, n=n)
        assert (value, label) in names(ready(rng.choice(frames).format(value)))


def test_it_sets_sentences_and_core_entities_even_when_sourced(ready):
    nlp = spacy.blank("zh")
    nlp.add_pipe("zh_attn_ner", source=ready)
    doc = nlp(f"远舟物流的新一年\n{TEXT}王芳说远舟物流很快。")
    assert [sent.text[:4] for sent in doc.sents] == ["远舟物流", "青禾茶社", "王芳说远"]
    assert doc._.core_entities[0]["text"] == "远舟物流"


def test_its_name_works_wherever_a_model_is_asked_for(tmp_path):
    assert not spacy.load(NAME, config={"components.zh_attn_ner.threshold": 1.0})("王芳").ents
    assert spacy.load(NAME, exclude=["zh_attn_ner"]).component_names == []
    assert spacy.load(NAME, disable=["zh_attn_ner"]).disabled == ["zh_attn_ner"]
    assert info(NAME, silent=True)["license"] == "CC BY-SA 4.0"
    corpus = write_corpus(
        tmp_path / "corpus.spacy", [("王芳去了上海", [(0, 2, "PER"), (4, 6, "LOC")])]
    )
    assert evaluate(NAME, corpus)["ents_f"] == 1
    row = json.loads(CliRunner().invoke(app, ["annotate", NAME, "-", "-"], input=TEXT).stdout)
    assert [(e["text"], e["label"], e["sentiment"]) for e in row["ents"]] == EXPECTED


def test_it_is_small_and_has_one_meta():
    assert sum(path.stat().st_size for path in READY.rglob("*")) < 20_000_000
    assert (READY / "meta.json").read_bytes() == (READY.parent / "meta.json").read_bytes()


@pytest.mark.slow
def test_a_wheel_of_the_tracked_files_holds_it(tmp_path):
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in tracked:
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "clone" / name)
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=tmp_path / "clone")
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    program = f"import spacy; n = spacy.load({NAME!r}); print(n.path, n({TEXT!r}).ents[0])"
    printed = python("-c", program, cwd=tmp_path / "site", env={"HF_HUB_OFFLINE": "1"}).stdout
    assert printed == f"{tmp_path / 'site' / NAME / 'ready'} 青禾茶社\n"
    assert (tmp_path / "site" / NAME / "meta.json").is_file()


def test_a_threshold_changes_no_sentiment(ready):
    surest = max(ready(TEXT).ents[::3], key=lambda ent: ent._.confidence)
    strict = spacy.load(NAME, config={"components.zh_attn_ner.threshold": surest._.confidence})
    (kept,) = (ent for ent in strict(TEXT).ents if ent._.sentiment)
    assert kept._.sentiment_scores == pytest.approx(surest._.sentiment_scores, abs=1e-5)


def test_ray_workers_get_its_name_even_beside_a_folder_of_that_name(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert PipelineOptions(NAME).absolute().model == NAME

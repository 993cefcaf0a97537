"""The `train` command with `--extend`, on the ready pipeline."""

from pathlib import Path

import pytest
import spacy
from helpers import copy_project, names
from running import BRIEFLY, contents, run

READY = "spacy_zh_attn_ner"
TITLES = ["董事长", "总经理", "教授", "工程师"]
PARTS = ["屏幕", "电池", "噪音", "做工", "续航", "外观"]
FRAMES = ["王芳是公司的{}。", "{}李明昨天去了上海。", "他在北京大学担任{}多年。", "欢迎{}陈静！"]


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_project(tmp_path))
    lines = (frame.format(f"[{title}](职位)") for frame in FRAMES for title in TITLES)
    Path("titles.txt").write_text("\n".join(lines), "utf-8")


def train(*options):
    return run("train", "--corpus", "titles.txt", "--format", "inline", "--name", "new", *options)


def test_a_corpus_of_titles_adds_them_and_keeps_the_rest():
    steps = "training.max_steps=100", "training.eval_frequency=100"
    result = train("--extend", READY, "--label-map", "职位=TITLE", *steps)
    assert result.exit_code == 0 and "New labels: TITLE" in result.output
    nlp = spacy.load("training/new/model-last")
    doc = nlp("总经理张伟今天到了南京。海底捞服务太差了")
    assert names(doc) == [
        ("总经理", "TITLE"),
        ("张伟", "PER"),
        ("今天", "DATE"),
        ("南京", "LOC"),
        ("海底捞", "ORG"),
    ]
    assert doc.ents[-1]._.sentiment == "negative" and len(list(doc.sents)) == 2
    assert nlp.meta["license"] == "CC BY-SA 4.0"
    assert "Mayhew et al. (2024)" in [source["author"] for source in nlp.meta["sources"]]


def test_the_model_that_it_starts_from_is_never_replaced(model_path):
    assert train("--extend", model_path, *BRIEFLY).exit_code == 0
    before = contents(Path("training"))
    result = train("--extend", "training/new/model-best", *BRIEFLY)
    assert result.exit_code == 1 and "Give it another name" in result.output
    assert contents(Path("training")) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--extend", "absent"], "absent"),
        (["--extend", READY, "paths.gazetteer=titles.txt"], "trained already"),
        (["--label-map", "职位"], "pairs such as"),
        (["--label-map", "人名=PER"], "Its labels are: 职位"),
    ],
)
def test_a_mistake_is_refused_before_any_work(options, message):
    result = train(*options)
    assert result.exit_code == 1 and message in result.output
    assert not Path("corpus").exists() and not Path("training").exists()


def test_a_new_label_of_common_nouns_is_read_by_the_sentiment():
    lines = (f"[{name}](BRAND)的[{part}](PART)还行" for name in ("华为", "小米") for part in PARTS)
    Path("titles.txt").write_text("\n".join(lines), "utf-8")
    assert train("--extend", READY, *BRIEFLY).exit_code == 0
    verdicts = []
    for nlp in map(spacy.load, (READY, "training/new/model-last")):
        doc = nlp.make_doc("噪音很大")
        doc.ents = [doc.char_span(0, 2, "PART")]
        verdicts.append(nlp(doc).ents[0]._.sentiment_scores)
    assert verdicts[1] == pytest.approx(verdicts[0], abs=1e-3) and verdicts[0]["negative"] > 0.5
    assert nlp.get_pipe("zh_attn_ner").scheme.noun_labels == ["PART"]
    assert "extend" not in nlp.config["paths"]

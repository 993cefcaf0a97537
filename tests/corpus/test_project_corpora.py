"""The table of corpora in project.yml: archives, held-out splits and checks of contents."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
import zlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import srsly
from converting import CORPORA, ROOT, load
from spacy.training import Example
from typer.testing import CliRunner
from weasel.util import load_project_config

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.cli.project.convert import read_splits
from spacy_zh_attn_ner.cli.project.table import look_up
from spacy_zh_attn_ner.corpus.mixing import without_labels
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.files.source import Location

PAIR = {"1.ann": "T1\tPerson-Name 0 2\t张三\n", "1.txt": "张三来了"}
ARCHIVE = Path("assets/mine/data.tar.xz")


@pytest.fixture(autouse=True)
def in_a_project_folder(tmp_path, monkeypatch):
    (tmp_path / "assets/mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


def declare(assets=(), **entry):
    srsly.write_yaml("project.yml", {"corpora": {"mine": entry}, "assets": list(assets)})


def step(name, *options):
    return CliRunner().invoke(app, ["project", name, "mine", *options], catch_exceptions=False)


def texts(split):
    return [doc.text for doc in load(f"corpus/mine/{split}.spacy")]


def write_zip(files):
    with zipfile.ZipFile("assets/mine/data.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def write_tar(path, folder, files):
    with tarfile.open(path, f"w:{Path(path).suffix[1:]}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"{folder}/{name}")
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))


def test_dev_is_the_end_of_train_and_places_name_the_member():
    write_zip({"v1/train": "甲 O\n\n乙 I-PER\n\n丙 O\n", "v1/test": "丁 O\n"})
    files, hold_out = {"train": "train", "test": "test"}, {"by": "last_texts", "dev": 1}
    declare(format="conll", archive="data.zip", files=files, hold_out=hold_out)
    assert f"{Path('assets/mine/data.zip/v1/train')}:3: PER '乙'" in step("convert").output
    assert [texts(split) for split in ("train", "dev", "test")] == [["甲", "乙"], ["丙"], ["丁"]]


def test_an_article_stays_in_one_split():
    lines = [f"19980101-01-{99 - n:03}-00{part}/m {n}/m" for part in (1, 2) for n in range(20)]
    Path("assets/mine/all").write_text("\n".join(lines))
    hold_out = {"by": "article_number", "dev": 8, "test": 9}
    declare(format="pku", files={"train": "all"}, hold_out=hold_out)
    assert "train.spacy: 32 texts, 48 characters, 0 entities" in step("convert").output
    assert (texts("dev"), texts("test")) == (["8", "18"] * 2, ["9", "19"] * 2)


def test_a_hash_split_goes_by_the_body_and_leaves_out_repeats():
    bodies = [f"正文{n}" for n in range(40)]
    rows = [{"title": f"题{n}", "content": body} for n, body in enumerate(bodies + bodies[:5])]
    Path("assets/mine/all").write_text("\n".join(map(json.dumps, rows)))
    hold_out = {"by": "text_hash", "dev": [7], "test": [8, 9]}
    declare(format="sohu", files={"train": "all"}, hold_out=hold_out)
    assert "Left out repeated texts: 5" in step("convert").output
    for split, digits in {"train": range(7), "dev": [7], "test": [8, 9]}.items():
        expected = [body for body in bodies if zlib.crc32(body.encode()) % 10 in digits]
        assert [text.split()[1] for text in texts(split)] == expected


def test_a_mix_takes_labels_from_one_part_and_sentiment_from_another():
    span = {"start": 0, "end": 2, "label": "X", "sentiment": "negative"}
    rows = {
        "names": {"text": "李雷来", "spans": [[0, 2, "PER"]]},
        "moods": {"text": "股价跌", "spans": [span]},
    }
    corpora = {}
    for name, row in rows.items():
        Path("assets", name).mkdir()
        Path("assets", name, "rows").write_text(f"{json.dumps(row)}\n" * 2)
        corpora[name] = {"format": "jsonl", "files": {"train": "rows", "dev": "rows"}}
    parts = [{"corpus": "names", "assume": {"neutral": 2}}, {"corpus": "moods", "labels": False}]
    parts[1]["repeat"] = 2
    srsly.write_yaml("project.yml", {"corpora": corpora | {"mine": {"parts": parts}}, "assets": []})
    assert (step("fetch").exit_code, step("convert").exit_code) == (0, 0)
    assert "assets/moods/rows" in Path("assets/mine/parts.md5").read_text()
    train, dev = (
        [read_gold(Example(d, d)) for d in load(f"corpus/mine/{s}.spacy")] for s in ("train", "dev")
    )
    assert [gold.sentiments.get((0, 2)) for gold in train] == ["neutral", None, *["negative"] * 4]
    assert [gold.sentiments.get((0, 2)) for gold in dev] == [None, None, "negative", "negative"]
    assert [gold[1:3] for gold in train[1:3]] == [([(0, 2, "PER")], []), ([], [(0, 3)])]

    parts[0] = {"corpus": "names", "labels": False}
    srsly.write_yaml("project.yml", {"corpora": corpora | {"mine": {"parts": parts}}, "assets": []})
    assert "'names' has no sentiment" in step("convert").output


@pytest.mark.parametrize("wrong", [{"repeat": 0}, {"repeat": "2"}, {"assume": {"neutral": 0}}])
def test_a_part_takes_only_whole_numbers_from_one(wrong):
    corpora = {"mine": {"parts": [{"corpus": "other", **wrong}]}}
    srsly.write_yaml("project.yml", {"corpora": corpora, "assets": []})
    result = step("convert")
    assert result.exit_code == 1 and "whole numbers from 1" in result.output


@pytest.mark.parametrize(
    ("spans", "kept"),
    [
        ([], None),
        (["乙"], "乙涨，丙跌！"),
        (["丙", "乙", "戊"], "乙涨，丙跌！\n戊平"),
        (["甲", "跌！丁", "乙"], "甲来。\n乙涨，丙跌！丁走"),
    ],
)
def test_a_part_without_labels_keeps_only_the_sentences_that_teach(spans, kept):
    text, place = "甲来。乙涨，丙跌！丁走\n\n戊平", Location(Path("rows"), 1)
    starts = {span: text.index(span) for span in spans}
    mentions = [Annotation(place, at, at + len(s), "X", sentiment=s) for s, at in starts.items()]
    records = list(
        without_labels([Record(place, text, [*mentions, Annotation(place, 9, 10, "X")])])
    )
    assert [record.text for record in records] == [kept] * bool(kept)
    for record in records:
        assert not any(each.label for each in record.mentions)
        quoted = {each.sentiment: kept[each.start : each.end] for each in record.mentions}
        assert quoted == {None: kept, **{span: span for span in spans}}


def own_files(files, format="jsonl"):
    srsly.write_yaml("project.yml", {"corpora": {}, "assets": []})
    for name, content in files.items():
        Path("assets/mine", name).parent.mkdir(exist_ok=True)
        rows = (json.dumps({"text": text, "spans": []}) for text in content)
        Path("assets/mine", name).write_text(
            content if format == "brat" else "\n".join(rows), "utf-8"
        )
    assert step("fetch", "--format", format).exit_code == 0
    return step("convert", "--format", format)


def test_one_file_alone_is_split_the_same_way_each_time_with_twins_together():
    lines = [f"{twin}{n}" for n in range(50) for twin in ("a", "Ａ ")]
    own_files({"export.jsonl": lines, "README.md": ["不是数据"]})
    splits = [texts(split) for split in ("train", "dev", "test")]
    assert [len(split) for split in splits] == [80, 10, 10]
    assert [len({text.lstrip("aＡ ") for text in split}) for split in splits] == [40, 5, 5]
    own_files({"export.jsonl": lines[::-1]})
    assert texts("test") == splits[2][::-1]


def test_names_tell_the_splits_and_shared_texts_are_counted():
    result = own_files({"my_Train1.txt": "甲乙丙丁", "train2.txt": "戊己", "x.test": "己"})
    assert (len(texts("train")), len(texts("dev")), texts("test")) == (5, 1, ["己"])
    assert "that are also in" in result.output
    assert "extra.txt in" in own_files({"extra.txt": "庚"}).output


@pytest.mark.parametrize("folders", [["a", "a", "."], ["train", "dev", "test"]])
def test_a_brat_folder_of_ones_own(folders):
    files = {
        f"{at}/test{n}.{kind}": text
        for n, at in enumerate(folders)
        for kind, text in {"txt": f"张三{n}", "ann": PAIR["1.ann"]}.items()
    }
    own_files(files, "brat")
    assert sorted(texts("train") + texts("dev") + texts("test")) == ["张三0", "张三1", "张三2"]


def test_a_file_that_cannot_be_downloaded_is_asked_for():
    declare(format="sohu", files={"train": "train.txt"}, obtain="Bring your own.")
    result = step("fetch")
    assert result.exit_code == 1 and "train.txt is not there. Bring your own." in result.output


def test_labels_are_cut_before_repeats_are_merged():
    write_tar(ARCHIVE, "brat", PAIR | {"1.ann": PAIR["1.ann"] + "T2\tPerson-Nominal 0 2\t张三"})
    declare(format="brat", archive=ARCHIVE.name, files={"train": "brat"}, cut_labels_at="-")
    assert "Dropped: 0" in step("convert").output
    assert [ent.label_ for ent in load("corpus/mine/train.spacy")[0].ents] == ["Person"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"files": {"train": "rows", "test": "absent"}}, "should hold one absent, but holds 0"),
        ({"files": {"train": "rows", "test": "junk"}}, "junk:1"),
        ({"archive": "absent.zip"}, "absent.zip"),
        ({"archive": "../../project.yml"}, "is not an archive"),
        ({"hold_out": {"by": "last_texts", "dev": 5}}, "no text is left for train"),
        ({"hold_out": {"by": "last_texts"}}, "'dev'"),
        ({"hold_out": {"by": "chance"}}, "Choose from last_texts"),
        ({"holdout": {}}, "'holdout'"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_no_split(change, cause):
    write_zip({"rows": "甲 O\n", "junk": "甲乙丙\n"})
    declare(**{"format": "conll", "archive": "data.zip", "files": {"train": "rows"}} | change)
    result = step("convert")
    assert result.exit_code == 1 and cause in result.output
    assert not Path("corpus").exists()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Declares a brat archive by its contents. Yields the file that a loopback server offers."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    listing = "".join(f"{hashlib.md5(PAIR[name].encode()).hexdigest()}  {name}\n" for name in PAIR)
    asset = {
        "dest": ARCHIVE.as_posix(),
        "url": f"http://127.0.0.1:{server.server_port}/commit.tar.gz",
        "contents": {"folder": "brat", "checksum": hashlib.md5(listing.encode()).hexdigest()},
    }
    declare([asset], format="brat", archive=ARCHIVE.name, files={"train": "brat"})
    yield tmp_path / "commit.tar.gz"
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("is_local", [False, True])
def test_contents_are_accepted_however_they_were_packed(served, is_local):
    if is_local:
        write_tar(ARCHIVE, "brat", PAIR)
    else:
        write_tar(served, "repo-1a2b", {"README": "x"} | {f"brat/{n}": PAIR[n] for n in PAIR})
    assert (step("fetch").exit_code, step("convert").exit_code) == (0, 0)
    assert texts("train") == ["张三来了"]


@pytest.mark.parametrize(
    ("files", "length"),
    [(PAIR | {"1.txt": "李四来了"}, None), (PAIR | {"2.txt": "多"}, None), ({}, None), (PAIR, 90)],
)
def test_other_contents_are_refused(served, files, length):
    write_tar(served, "brat", files)
    served.write_bytes(served.read_bytes()[:length])
    result = step("fetch")
    assert result.exit_code == 1 and "corrupt" in result.output
    assert not ARCHIVE.exists()


def test_each_public_corpus_declares_the_files_it_reads(monkeypatch):
    monkeypatch.chdir(ROOT)
    unfetched = {"sample", "sohu2019", "news", "cfsc_sentiment"}
    unfetched |= {"ready", "written", "written/targeted", "generated", "open"}
    for corpus in load_project_config(ROOT)["corpora"].keys() - unfetched:
        entry = look_up(corpus)
        needed = {entry.archive} if entry.archive else set(entry.files.values())
        assert {asset.path.name for asset in entry.assets} == needed


@pytest.mark.parametrize(
    ("corpus", "sizes"),
    [
        ("msra", [(43_000, 73_263), (2_000, 1_796), (3_442, 6_190)]),
        ("peoples_daily", [(15_640, 43_265), (1_932, 5_440), (1_912, 4_692)]),
        ("literature", [(695, 119_587), (58, 11_462), (84, 16_186)]),
        ("cluener", [(9_748, 21_744), (1_000, 2_225), (1_343, 3_072)]),
        ("cfsc", [(4_070, 5_817), (568, 810), (1_088, 1_621)]),
        ("sohu2019", [(732, 16_519), (93, 2_120), (204, 4_519)]),
    ],
)
def test_public_corpora(corpus, sizes, monkeypatch):
    monkeypatch.chdir(ROOT)
    if not (CORPORA / corpus).exists():
        pytest.skip(f"{corpus} is not in {CORPORA}; ZH_NER_CORPORA names the folder")
    splits = read_splits(look_up(corpus), CORPORA / corpus)
    for split, size in zip(("train", "dev", "test"), sizes, strict=True):
        mentions = [mention for record in splits[split] for mention in record.mentions]
        assert (len(splits[split]), sum(bool(mention.label) for mention in mentions)) == size

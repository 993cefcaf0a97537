"""The `annotate` command."""

import csv
import json
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.annotate import workers
from spacy_zh_attn_ner.annotate.fields import Fields
from spacy_zh_attn_ner.annotate.job import Job
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.files import output
from spacy_zh_attn_ner.util import errors

TEXTS = ["华为很好，苹果太差", "😀王建军昨天去了南京。", "今天天气很好"]
NAMES = [["华为", "苹果"], ["王建军", "南京"], []]
LINES = "\n".join(TEXTS)
ARTICLE = {"newsId": "a1", "title": "华为很好", "content": "😀苹果太差。华为很好。"}
TITLED = "--text-field", "content", "--title-field", "title"


def rows(path="out.jsonl"):
    return list(map(json.loads, Path(path).read_bytes().splitlines()))


def names(rows):
    return [[row["text"][ent["start"] : ent["end"]] for ent in row["ents"]] for row in rows]


def test_rows_keep_their_fields_and_get_what_the_pipeline_gives(run, nlp):
    given = [{"id": n, "text": text, "z": "\ud83d"} for n, text in enumerate([*TEXTS, ""])]
    result = run("in.jsonl", "\n".join(map(json.dumps, given)))
    assert result.stderr == "Read in.jsonl as utf-8\nAnnotated: 4. Skipped: 0.\n"
    assert [dict(islice(row.items(), 3)) for row in rows()] == given
    assert names(rows()) == [*NAMES, []]
    first, doc = rows()[0], nlp(TEXTS[0])
    assert [ent["sentiment"] for ent in first["ents"]] == ["positive", "negative"]
    assert first["ents"][0]["confidence"] == pytest.approx(doc.ents[0]._.confidence, abs=1e-4)
    assert first["core_entities"][0]["mentions"] == doc._.core_entities[0]["mentions"]
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.txt", f"\n{LINES}\n\n".replace("\n", "\r\n").encode("gb18030")),
        (
            "IN.CSV",
            ("n;Text\r\n" + "".join(f'1;"{t}"\r\n;\r\n' for t in TEXTS)).encode("utf-8-sig"),
        ),
        ("in.tsv", ("text\tn\n" + LINES).encode("utf-16")),
    ],
    ids=["text", "csv", "tsv"],
)
def test_files_as_people_save_them(run, name, content):
    run(name, content)
    assert [[ent["text"] for ent in row["ents"]] for row in rows()] == NAMES


def test_a_folder_and_pipes(run):
    Path("pile/deep").mkdir(parents=True)
    Path("pile/a.txt").write_text(TEXTS[0], "utf-8")
    Path("pile/deep/b.jsonl").write_text(json.dumps({"text": TEXTS[1]}))
    Path("pile/photo.png").write_bytes(b"\x89PNG")
    said = run("pile", None).stderr
    assert f"Passed over {Path('pile/photo.png')}: the suffix" in said
    assert said.endswith("Annotated: 2. Skipped: 0. Files passed over: 1.\n")
    assert names(rows()) == NAMES[:2] and (rows()[0]["file"], rows()[0]["line"]) == (
        "pile/a.txt",
        1,
    )
    assert names(map(json.loads, run("-", None, "-", input=LINES).stdout.splitlines())) == NAMES


def test_a_bad_record_is_reported_and_its_neighbours_stay(run):
    good = [json.dumps({"text": text}, ensure_ascii=False).encode() for text in TEXTS]
    bad = [b'{"text": "\xff"}', b"{oops", b'{"body": "x"}', b'{"text": "%s"}' % (b"a" * 1_000_001)]
    result = run("in.jsonl", b"\n".join([good[0], *bad, *good[1:]]))
    assert result.exit_code == 0 and names(rows()) == NAMES
    assert all(f"in.jsonl:{line}: " in result.stderr for line in range(2, 6))
    assert "Skipped: 4" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "target", "cause"),
    [
        ("in.csv", "id,body\n1,你好", "out.csv", "--text-field may name one of 'id', 'body'"),
        ("in.txt", (LINES * 50).encode("utf-16")[:-1], "out.csv", "name it with --encoding"),
        ("in.jsonl", '{"text": "好"}', "in.jsonl", "is in the input"),
        ("in.txt", "好", "out.parquet", "add --ray local"),
        ("in.jsonl", '{"text": "好"}', "out.csv --title-field titel", "No record has the --title"),
        ("in.jsonl", '{"text": "好"}', "out --format sohu", "needs a 'newsId'"),
        ("in.txt", "好", "out.docx", "--format must be one of"),
        ("in.jsonl", '{"ents": "好"}', "out.jsonl --text-field ents", "a field 'ents' of its own"),
        ("absent.txt", None, "out.jsonl", "There is no absent.txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_and_writes_nothing(run, name, content, target, cause):
    result = run(name, content, *target.split())
    assert result.exit_code == 1 and cause in result.stderr
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    ("edit", "options", "resumed"), [(0, [], 2), (1, [], 1), (0, ["--threshold", "0.01"], 0)]
)
def test_a_killed_job_resumes_as_far_as_nothing_changed(run, monkeypatch, edit, options, resumed):
    def die(self, nlp, given, resumed, annotate=Job._annotate):
        yield from islice(annotate(self, nlp, given), 3)
        raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(Job, "_annotate", die)
        assert run("in.txt", f"{LINES}\n{LINES}").exit_code == 1
    partial = Path(".out.jsonl.partial")
    partial.write_bytes(partial.read_bytes()[:-5])
    result = run("in.txt", f"{LINES}\n{LINES}".replace("。", "！", edit), "out.jsonl", *options)
    assert names(rows()) == NAMES * 2 and not partial.exists()
    assert (f"({resumed} by an earlier run)" in result.stderr) == bool(resumed)
    assert rows()[1]["text"][-1] == "。！"[edit]


def test_ray_says_why_it_is_missing_on_python_3_15(run, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    monkeypatch.setattr(errors, "sys", SimpleNamespace(version_info=(3, 15, 1)))
    result = run("in.txt", "好", "out.jsonl", "--ray", "local")
    assert result.exit_code == 1 and "no build for Python 3.15" in result.stderr


def test_no_more_workers_are_asked_for_than_windows_allows(monkeypatch):
    def refuse(count, initializer):
        raise RuntimeError(f"{count} workers")

    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", refuse)
    with pytest.raises(RuntimeError, match="61 workers"):
        next(workers.annotate_on_cores(None, None, Fields(), [{"text": "好"}], 256))


def test_pipes_hold_utf_8_and_bare_line_feeds_whatever_the_console_has(model_path):
    arguments = ["annotate", str(model_path), "-", "-"]
    given = LINES.replace("\n", "\r\n").encode("gb18030")
    result = CliRunner(charset="cp1252").invoke(app, arguments, input=given)
    assert names(map(json.loads, result.stdout_bytes.decode().splitlines())) == NAMES
    assert b"\r" not in result.stdout_bytes and "Read - as gb18030" in result.stderr


def test_deep_json_is_a_bad_record_and_a_small_job_waits_for_no_worker(run, monkeypatch):
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    monkeypatch.delattr(workers, "ProcessPoolExecutor")
    deep = '{"text": "好", "x": %s}' % ("[" * 40_000 + "]" * 40_000)
    good = [json.dumps({"text": text}) for text in TEXTS]
    result = run("in.jsonl", "\n".join([*good, deep]), "out.jsonl", "--n-process", "2")
    assert "in.jsonl:4: " in result.stderr and names(rows()) == NAMES


@pytest.mark.slow
def test_workers_take_their_share_and_keep_the_order(nlp, model_path, monkeypatch):
    own_chunks = []

    def slowly(*args, to_lines=workers._to_lines):
        own_chunks.append(time.sleep(0.2))
        return to_lines(*args)

    def rows_until_a_worker_helped():
        for number in range(3000):
            yield {"text": TEXTS[number % 3], "n": number}
            if number > len(own_chunks) + 10:
                return

    monkeypatch.setattr(workers, "_to_lines", slowly)
    monkeypatch.setattr(workers, "THREADED_CHUNKS", 10)
    monkeypatch.setattr("spacy_zh_attn_ner.annotate.texts.CHUNK_ROWS", 1)
    options, given = PipelineOptions(str(model_path)), rows_until_a_worker_helped()
    done = [
        json.loads(line) for _, line in workers.annotate_on_cores(nlp, options, Fields(), given, 2)
    ]
    assert len(own_chunks) < len(done)
    assert [row["n"] for row in done] == list(range(len(done)))
    assert names(done) == (NAMES * 1000)[: len(done)]


def test_a_second_run_cannot_write_the_same_output(run, monkeypatch):
    monkeypatch.setattr(output, "LOCK_SECONDS", 0)
    with FileLock(".out.jsonl.lock"):
        assert "Another run is writing" in run("in.txt", LINES).stderr


WITHOUT_THREADS = """
from spacy_zh_attn_ner.__main__ import app, import_module

if __name__ == "__main__":
    import_module("spacy_zh_attn_ner.annotate.workers").THREADED_CHUNKS = 0
    app()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")
@pytest.mark.slow
def test_two_processes_go_when_killed_and_the_next_run_keeps_the_order(run, model_path):
    Path("in.txt").write_text(f"{LINES}\n" * 3000, "utf-8")
    Path("job.py").write_text(WITHOUT_THREADS, "utf-8")
    command = "annotate", model_path, "in.txt", "out.jsonl", "--n-process", "2"
    partial = Path(".out.jsonl.partial")
    with subprocess.Popen([sys.executable, "job.py", *command], stderr=subprocess.PIPE) as job:
        while job.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.01)
        job.kill()
        job.communicate(timeout=240)  # The pipe closes only when the workers have gone too.
    assert "by an earlier run" in run("in.txt", None).stderr
    assert names(rows()) == NAMES * 3000


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("in.tsv", 'n\ttext\n1\t"甲\n2\t乙\n3\t6.1"\n4\t"丙\n丁"', ['"甲', "乙", '6.1"', "丙\n丁"]),
        ("in.csv", 'n,text\n1,"甲"说\n2,"乙,\n3,丙', ['"甲"说', "丙"]),
        ("in.csv", 'sep=,\nn, text\n1, "甲,乙"', ["甲,乙"]),
    ],
)
def test_a_stray_quote_swallows_no_row(run, name, content, texts):
    run(name, content)
    assert [row["text"] for row in rows()] == texts


def test_a_dictionary_finds_whole_words_in_any_case_and_width(run):
    Path("names").write_text('AI\tTECH\n"Apple, Inc.",FIRM', "utf-8")
    run(
        "in.txt",
        "said ai和ＡＩ，apple, inc.",
        "out.jsonl",
        "--dictionary",
        "names",
        "--threshold",
        "1",
    )
    assert names(rows()) == [["ai", "ＡＩ", "apple, inc."]]
    Path("names").write_text("Apple, Inc.,FIRM")
    assert "names:1:" in run("in.txt", "好", "out.jsonl", "--dictionary", "names").stderr


def test_a_dictionary_and_a_threshold(run):
    Path("names.csv").write_bytes(
        '今天天气,THING,w\r\n{"pattern": "昨天", "label": "DAY"}'.encode("gbk")
    )
    result = run("in.txt", LINES, "out.jsonl", "--dictionary", "names.csv", "--threshold", "1")
    assert "Read names.csv as gb18030\nRead in.txt as utf-8\n" in result.stderr
    assert names(rows()) == [[], ["昨天"], ["今天天气"]]
    assert (rows()[2]["ents"][0]["id"], rows()[2]["ents"][0]["confidence"]) == ("w", None)
    run("in.txt", None, "out.spacy", "--dictionary", "names.csv", "--threshold", "1")
    docs = DocBin().from_disk("out.spacy").get_docs(Vocab())
    assert [doc.user_data.get("ent_ids") for doc in docs] == [None, None, ("w",)]


def test_a_dictionary_has_an_encoding_of_its_own(run):
    Path("names").write_bytes("café\tDRINK".encode("cp1252"))
    arguments = "in.txt", "一杯café", "out.jsonl", "--dictionary", "names", "--threshold", "1"
    assert "name it with --dictionary-encoding" in run(*arguments).stderr
    run(*arguments, "--dictionary-encoding", "cp1252")
    assert names(rows()) == [["café"]]


def test_offsets_index_the_title_and_the_text_apart(run):
    run("in.txt", json.dumps(ARTICLE), "out.jsonl", *TITLED)
    (row,) = rows()
    assert [(e["start"], e["end"]) for e in row["title_ents"] + row["ents"]] == [
        (0, 2),
        (1, 3),
        (6, 8),
    ]
    first = row["core_entities"][0]
    assert (first["text"], first["title_mentions"], first["mentions"]) == (
        "华为",
        [[0, 2]],
        [[6, 8]],
    )


def test_the_formats_of_other_tools(run, nlp):
    for format in ("spacy", "doccano", "label-studio", "sohu"):
        run("in.jsonl", json.dumps(ARTICLE), format, "--format", format, *TITLED)
    assert Path("sohu").read_text("utf-8") == "a1\t华为,苹果\tPOS,NEG\n"
    assert rows("doccano")[0]["label"] == [[0, 2, "ORG"], [7, 9, "ORG"], [12, 14, "ORG"]]
    (task,) = json.loads(Path("label-studio").read_bytes())
    values = [region["value"] for region in task["predictions"][0]["result"]]
    assert [task["data"]["text"][v["start"] : v["end"]] for v in values] == ["华为", "苹果", "华为"]
    (doc,) = DocBin().from_disk("spacy").get_docs(nlp.vocab)
    assert [ent._.sentiment for ent in doc.ents] == ["positive", "negative", "positive"]
    assert doc._.core_entities[0]["mentions"] == [[0, 2], [11, 13]]


def test_csv_opens_in_excel_and_holds_no_formula(run):
    given = [{"text": "=1+1。华为很好", "n": -3}, {"text": " @好\n好", "=x": "-4.5"}]
    run("in.jsonl", "\n".join(map(json.dumps, given)), "out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbftext,n,'=x,entities,ents,")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        _, first, second = csv.reader(file)
    assert first[:3] == ["'=1+1。华为很好", "-3", ""] and "华为 (ORG, positive)" in first[3]
    assert second[:3] == ["' @好\n好", "", "-4.5"]


def test_a_cell_too_long_for_excel_goes_on_in_more_columns(run):
    run("in.jsonl", json.dumps({"ents": "好" * 30_000 + "=1", "text": "好"}), "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        heading, row = csv.reader(file)
    assert (heading[:3], row[:3]) == (
        ["input_ents", "input_ents (2)", "text"],
        ["好" * 30_000, "'=1", "好"],
    )

"""`annotate --ray`, on a real local Ray."""

import json
import os
import pickle
from datetime import date
from pathlib import Path

import pytest
import torch
from typer.testing import CliRunner

from spacy_zh_attn_ner.__main__ import app
from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.job import Job
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.util.errors import InputError, OutputError

pytest.importorskip("ray", reason="Ray is not installed: it has no build for Python 3.15")
pa, pq = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
cluster, parquet = (
    pytest.importorskip(f"spacy_zh_attn_ner.annotate.{name}") for name in ("cluster", "parquet")
)

TEXTS = ["华为很好，苹果太差", "😀王建军昨天\u2028去了南京。", "今天天气很好"]


def annotate(*arguments):
    result = CliRunner().invoke(app, ["annotate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr


def rounded(path):
    lines = Path(path).read_bytes().splitlines()
    return [
        json.loads(line, parse_float=lambda text: pytest.approx(float(text), abs=1e-4))
        for line in lines
    ]


@pytest.mark.slow
def test_ray_gives_what_one_process_gives_though_a_worker_dies(model_path, tmp_path, monkeypatch):
    class DiesOnce(cluster._Annotator):
        def __call__(self, item):
            if not (marker := tmp_path / "died").exists():
                marker.touch()
                os._exit(1)
            return super().__call__(item)

    monkeypatch.setattr(cluster, "_Annotator", DiesOnce)
    monkeypatch.chdir(tmp_path)
    rows = [{"n": n, "text": TEXTS[n % 3] * (1 + n % 7)} for n in range(1500)]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    Path("all.jsonl").write_text("\n".join(lines), "utf-8")
    Path("pile").mkdir()
    Path("pile/a.jsonl").write_text("\n".join([*lines[:600], "{oops", *lines[600:1200]]), "gb18030")
    pq.write_table(pa.Table.from_pylist(rows[1200:]), "pile/b.parquet")
    annotate(model_path, "all.jsonl", "alone.jsonl")
    said = annotate(model_path, "pile", "ray.jsonl", "--ray", "local", "--n-process", 2)
    assert "a.jsonl:601: " in said and "Annotated: 1,500. Skipped: 1." in said
    assert "a.jsonl as gb18030" in said and Path("died").exists()
    assert list(map(json.loads, Path("ray.jsonl").read_bytes().splitlines())) == rounded(
        "alone.jsonl"
    )


def test_parts_join_into_one_parquet_file_whose_columns_keep_their_types(tmp_path):
    ent = {"text": "华为", "start": 0, "end": 2, "sentiment_scores": {"good": 1.0}}
    rows = [{"day": date(2024, 1, 2), "n": 1, "ents": []}, {"n": 2, "new": "x", "ents": [ent]}]
    schema = pa.schema({"n": pa.int8()})
    parquet.join_parts([b"", *(parquet.to_part([row], schema) for row in rows)], tmp_path / "out")
    schema, read = parquet.read_parquet(tmp_path / "out")
    first, second = (row for _, row in read)
    assert first == rows[0] | {"new": None} and schema.field("n").type == pa.int8()
    assert (second["day"], second["ents"][0]["sentiment_scores"]) == (None, [("good", 1.0)])
    with pytest.raises(OutputError, match="'n' does not fit"):
        parquet.to_part([{"n": 1}, {"n": "one"}], None)


def test_parquet_that_is_damaged_in_the_middle_is_named(tmp_path):
    pq.write_table(pa.table({"text": TEXTS * 100}), path := tmp_path / "a.parquet")
    path.write_bytes(b"PAR1" + b"\xff" * 40 + path.read_bytes()[44:])
    with pytest.raises(InputError, match=r"a\.parquet is damaged"):
        list(parquet.read_parquet(path)[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("out.csv", "OUT is .jsonl or .parquet"),
        ("out.jsonl --gpu-id 0", "CUDA build of torch"),
        ("out.jsonl --gpu-id 1", "Pass --gpu-id 0"),
        ("in.txt --format jsonl", "is in the input"),
    ],
)
def test_a_wrong_command_is_refused_before_ray_starts(run, monkeypatch, options, cause):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    monkeypatch.delattr(cluster, "_connect")
    result = run("in.txt", "好", *options.split(), "--ray", "local")
    assert result.exit_code == 1 and cause in result.stderr
    assert list(Path().iterdir()) == [Path("in.txt")]


def test_a_worker_that_cannot_use_its_gpu_tells_the_driver_why(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    job = Job(PipelineOptions("model"), Input(Path("in.txt")), Path("out.jsonl"))
    reply = cluster._Annotator(job, use_gpu=True)({"chunk": pickle.dumps((None, []))})
    assert "CUDA build of torch" in str(pickle.loads(reply["chunk"]))

"""Train and score each model, and write the results tables in docs/benchmarks.md.

Run it in the project folder: python benchmarks/accuracy.py [--only PATTERN ...] [--vectors PATH]
Each finished run is a line of results.jsonl, and is not run again on that kind of device: delete
the line to repeat it.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import peer
from rows import DISTILLED, PEER, ROWS, RUNS, Row
from table import RESULTS, read_results, write_tables

KEPT = {
    "ents_f": "f1",
    "ents_named_f": "named",
    "ents_nominal_f": "nominal",
    "sentiment_f": "sentiment",
    "sentiment_mixed_f": "mixed",
    "core_ents_f": "core",
    "core_sentiment_f": "core_sentiment",
    "core_total": "total",
    "dev": "dev",
}


def python(*args: object, timeout: float | None = None) -> None:
    subprocess.run([sys.executable, "-m", *map(str, args)], check=True, timeout=timeout)


def train(row: Row, seed: int, output: Path, options: argparse.Namespace) -> None:
    if row.config == PEER:
        peer.write_config()
        paths = [f"--{key}={path}" for key, path in peer.corpus_paths(row.corpus).items()]
        command = ["spacy", "train", peer.CONFIG, *paths, "--system.seed", seed, "--output", output]
        command += [f"--{override}" for override in row.overrides]
    elif row.config == DISTILLED:
        teacher = min(RUNS.glob(f"{row.corpus}-bert-?/model-best"), default="configs/bert.cfg")
        command = ["spacy_zh_attn_ner", "distill", f"corpus/{row.corpus}", options.raw, output]
        command += ["--teacher", teacher, "--seed", seed, *row.overrides]
        command += [] if options.vectors == "auto" else ["--vectors", options.vectors]
    else:
        command = ["spacy_zh_attn_ner", "project", "fit", row.corpus, f"configs/{row.config}.cfg"]
        command += [output, "--seed", seed, "--vectors", options.vectors]
        command += [override.replace("FOLDER", options.pkuseg) for override in row.overrides]
    python(*command, "--gpu-id", options.gpu_id, timeout=60 * options.cap)


def score(model: Path, corpus: str) -> dict[str, float]:
    """The test scores of any model, the peer too, by our scorer."""
    import spacy
    from spacy.training import Corpus, Example

    from spacy_zh_attn_ner.evaluation import scorer

    nlp = spacy.load(model)
    gold = list(Corpus(f"corpus/{corpus}/test.spacy")(nlp))
    docs = nlp.pipe(example.predicted for example in gold)
    measure = scorer.score if PEER in nlp.pipe_names else nlp.get_pipe("zh_attn_ner").score
    scores = measure([Example(doc, eg.reference) for doc, eg in zip(docs, gold, strict=True)])
    dev = nlp.meta["performance"]
    scores["dev"] = dev.get("core_total") or dev.get("sentiment_f") or dev["ents_f"]
    known = {name: scores.get(key) for key, name in KEPT.items()}
    return {name: round(100 * value, 2) for name, value in known.items() if value is not None}


def measure(row: Row, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    if not Path("corpus", row.corpus, "test.spacy").exists():
        python("spacy_zh_attn_ner", "project", "fetch", row.corpus)
        python("spacy_zh_attn_ner", "project", "convert", row.corpus)
    # On a CPU we count its time, so that two runs can share a machine.
    clock = time.perf_counter if options.gpu_id >= 0 else lambda: sum(os.times()[2:4])
    output, start, capped = RUNS / f"{row.key}-{seed}", clock(), False
    try:
        train(row, seed, output, options)
    except subprocess.TimeoutExpired:
        capped = True
    run = {"minutes": round((clock() - start) / 60, 1), "capped": capped}
    run |= {"gpu": True} if options.gpu_id >= 0 else {}
    stopped = sorted(output.glob("unfinished-*"))
    scores = score((stopped[-1] if stopped else output) / "model-best", row.corpus)
    return {"row": row.key, "seed": seed, **scores, **run, "hardware": hardware(options.gpu_id)}


def hardware(gpu_id: int) -> str:
    import torch

    if gpu_id >= 0:
        return torch.cuda.get_device_name(gpu_id)
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return f"{name[1] if name else platform.machine()}, {torch.backends.cpu.get_cpu_capability()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["*"], help="as in 'weibo-default-*'")
    parser.add_argument("--vectors", default="auto", help="as the project's vars.vectors")
    parser.add_argument("--pkuseg", default="spacy_ontonotes", help="a model's name or folder")
    parser.add_argument("--raw", help="the raw text for a distilled row, which is else skipped")
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--cap", type=float, default=60, help="minutes after which a run is ended")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    RUNS.mkdir(parents=True, exist_ok=True)
    for row in ROWS:
        for seed in range(row.seeds):
            done = [(run["seed"], "gpu" in run) for run in read_results()[row.key]]
            is_done = (seed, options.gpu_id >= 0) in done
            is_wanted = any(fnmatch(f"{row.key}-{seed}", pattern) for pattern in options.only)
            is_wanted &= options.gpu_id >= 0 or not row.needs_gpu
            is_wanted &= bool(options.raw) or row.config != DISTILLED
            if is_wanted and not is_done:
                line = json.dumps(measure(row, seed, options))
                with RESULTS.open("a") as results:
                    print(line, file=results)
    write_tables()


if __name__ == "__main__":
    main()

"""Test F1 over three seeds, beside spaCy's `ner` trained on the same files.

Run it in the project folder: python benchmarks/accuracy.py [--only ROW ...] [--vectors PATH]
Finished runs are kept in training/benchmark/, so it resumes where it stopped.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.training import Corpus, Example

from spacy_zh_attn_ner.scoring import score_entities

RUNS = Path("training/benchmark")
SEEDS = (0, 1, 2)
PEER = "ner"
NO_ATTENTION = "components.zh_attn_ner.model.encoder.heads=0"
NO_POSITION = "components.zh_attn_ner.model.embed.place_width=0"


class Row(NamedTuple):
    corpus: str
    name: str
    config: str
    overrides: tuple[str, ...] = ()

    def folder(self, seed: int) -> Path:
        return RUNS / f"{self.corpus}-{self.name}-{seed}"


ROWS = [
    Row("weibo", "default", "default"),
    Row("weibo", "self_attn", "self_attn"),
    Row("weibo", "no_attention", "self_attn", (NO_ATTENTION,)),
    Row("weibo", "no_attention_or_position", "self_attn", (NO_ATTENTION, NO_POSITION)),
    Row("weibo", "spacy_ner", PEER),
    Row("resume", "default", "default"),
    Row("resume", "spacy_ner", PEER),
]


def python(*args: object) -> None:
    subprocess.run([sys.executable, "-m", *map(str, args)], check=True, stdout=sys.stderr)


def train(row: Row, seed: int, vectors: str) -> None:
    output = row.folder(seed)
    if row.config == PEER:
        config = RUNS / "ner.cfg"
        python("spacy", "init", "config", config, "-l", "zh", "-p", "ner", "-o", "efficiency", "-F")
        paths = [f"--paths.{split}=corpus/{row.corpus}/{split}.spacy" for split in ("train", "dev")]
        python("spacy", "train", config, *paths, "--system.seed", seed, "--output", output)
    else:
        command = "spacy_zh_attn_ner", "project", "fit", row.corpus, f"configs/{row.config}.cfg"
        python(*command, output, "--seed", seed, "--vectors", vectors, *row.overrides)


def measure(row: Row, seed: int, vectors: str) -> dict[str, Any]:
    """One scorer judges every model, the peer too."""
    timing = row.folder(seed) / "minutes.json"
    if not timing.exists():
        start = time.perf_counter()
        train(row, seed, vectors)
        timing.write_text(json.dumps((time.perf_counter() - start) / 60))
    nlp = spacy.load(row.folder(seed) / "model-best")
    gold = Corpus(f"corpus/{row.corpus}/test.spacy")(nlp)
    scores = score_entities(Example(nlp(eg.predicted), eg.reference) for eg in gold)
    return {**scores, "minutes": json.loads(timing.read_text())}


def summarize(row: Row, runs: list[dict[str, Any]]) -> str:
    def mean(key: str) -> str:
        return f"{100 * statistics.mean(run[key] for run in runs):.2f}" if key in runs[0] else ""

    seeds = ", ".join(f"{100 * run['ents_f']:.1f}" for run in runs)
    minutes = f"{max(run['minutes'] for run in runs):.1f}"
    scores = mean("ents_f"), seeds, mean("ents_named_f"), mean("ents_nominal_f")
    return "| " + " | ".join([row.corpus, row.name, *scores, minutes]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="CORPUS-NAME", help="as in weibo-default")
    parser.add_argument("--vectors", default="auto", help="as the project's vars.vectors")
    options = parser.parse_args()
    rows = [row for row in ROWS if not options.only or f"{row.corpus}-{row.name}" in options.only]
    RUNS.mkdir(parents=True, exist_ok=True)
    for corpus in sorted({row.corpus for row in rows}):
        python("spacy_zh_attn_ner", "project", "fetch", corpus)
        python("spacy_zh_attn_ner", "project", "convert", corpus)
    lines = [summarize(row, [measure(row, s, options.vectors) for s in SEEDS]) for row in rows]
    print("| Corpus | Model | F1 | Seeds | Named | Nominal | Minutes, at most |")
    print("|---" * 7 + "|", *lines, sep="\n")


if __name__ == "__main__":
    main()

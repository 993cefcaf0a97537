"""From results.jsonl to the table in docs/benchmarks.md."""

import json
import re
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from rows import CORPORA, PEER, ROWS, Row

RESULTS = Path("benchmarks/results.jsonl")
PAGE = Path("docs/benchmarks.md")
HEADER = ["Corpus", "Model", "F1", "Each seed", "Named / nominal", "Minutes", "Published"]

Run = dict[str, Any]


def read_results() -> dict[str, list[Run]]:
    runs = defaultdict(list)
    for run in map(json.loads, RESULTS.read_text().splitlines()):
        runs[run["row"]].append(run)
    return runs


def write_table() -> None:
    results = read_results()
    machines = list(dict.fromkeys(run["hardware"] for runs in results.values() for run in runs))
    cells = [HEADER, ["---"] * len(HEADER), *(_cells(r, results[r.key], machines) for r in ROWS)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in cells)
    key = "; ".join(f"({number}) {name}" for number, name in enumerate(machines, start=1))
    between_marks = re.compile(r"(?<=<!-- accuracy -->\n).*(?=<!-- /accuracy -->)", re.DOTALL)
    page = between_marks.sub(lambda _: f"{table}\nHardware: {key}.\n", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")


def _cells(row: Row, runs: list[Run], machines: list[str]) -> list[str]:
    model = "spaCy's `ner`" if row.config == PEER else f"`{row.config}`"
    title = [CORPORA[row.corpus], ", ".join(filter(None, [model, row.variant]))]
    if not runs:
        return [*title, "not run", "", "", "needs a GPU" if row.needs_gpu else "", row.published]
    on_cpu, on_gpu = ([run for run in runs if ("gpu" in run) == gpu] for gpu in (False, True))
    minutes = "; ".join(filter(None, (_minutes(each, machines) for each in (on_cpu, on_gpu))))
    runs = sorted(max(on_cpu, on_gpu, key=len), key=lambda run: run["seed"])
    seeds = ", ".join(f"{run['f1']:.1f}" for run in runs) if row.seeds > 1 else ""
    seeds += f" ({row.seeds - len(runs)} not run)" if len(runs) < row.seeds else ""
    kinds = [kind for kind in ("named", "nominal") if all(kind in run for run in runs)]
    by_kind = " / ".join(f"{mean(run[kind] for run in runs):.1f}" for kind in kinds)
    f1 = f"{mean(run['f1'] for run in runs):.1f}"
    return [*title, f1, seeds, by_kind, minutes, row.published]


def _minutes(runs: list[Run], machines: list[str]) -> str:
    timed = [run for run in runs if "minutes" in run]
    if not timed:
        return ""
    slowest = max(timed, key=lambda run: run["minutes"])
    machine = machines.index(slowest["hardware"]) + 1
    return f"{slowest['minutes']} ({machine}){', ended by the cap' if slowest['capped'] else ''}"

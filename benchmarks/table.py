"""From results.jsonl to the tables in docs/benchmarks.md."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from rows import CORPORA, PEER, ROWS, Row

RESULTS = Path("benchmarks/results.jsonl")
PAGE = Path("docs/benchmarks.md")

type Run = dict[str, Any]
#: The rows of a table, headings first.
type Cells = Iterable[list[str]]


class Table(NamedTuple):
    corpora: list[str]
    #: The title of each column, and the scores in it. The first is also given for each seed.
    columns: dict[str, tuple[str, ...]]


TABLES = {
    "accuracy": Table(
        ["weibo", "resume", "msra", "peoples_daily", "literature", "cluener"],
        {"F1": ("f1",), "Named / nominal": ("named", "nominal")},
    ),
    "sentiment": Table(
        ["cfsc", "cfsc_sentiment", "news"],
        {"Macro F1": ("sentiment",), "In mixed texts": ("mixed",), "Span F1": ("f1",)},
    ),
    "core": Table(
        ["sohu2019"],
        {"Total": ("total",), "Entities / with sentiment": ("core", "core_sentiment")},
    ),
}


def read_results() -> dict[str, list[Run]]:
    runs = defaultdict(list)
    for run in map(json.loads, RESULTS.read_text().splitlines()):
        runs[run["row"]].append(run)
    return runs


def write_tables() -> None:
    results = read_results()
    machines = list(dict.fromkeys(run["hardware"] for runs in results.values() for run in runs))
    for name, table in TABLES.items():
        first, *others = table.columns
        header = ["Corpus", "Model", first, "Each seed", *others, "Minutes", "Published"]
        rows = [row for row in ROWS if row.corpus in table.corpora and results[row.key]]
        write_table(name, [header, *(_cells(table, r, results[r.key], machines) for r in rows)])
    key = "; ".join(f"({number}) {name}" for number, name in enumerate(machines, start=1))
    write_text("hardware", f"Hardware: {key}.\n")


def write_table(name: str, cells: Cells, page: Path = PAGE) -> None:
    header, *rows = cells
    lines = (f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
    write_text(name, "".join(lines), page)


def write_text(name: str, content: str, page: Path = PAGE) -> None:
    between_marks = re.compile(rf"(?<=<!-- {name} -->\n).*(?=<!-- /{name} -->)", re.DOTALL)
    page.write_text(between_marks.sub(lambda _: content, page.read_text("utf-8")), "utf-8")


def _cells(table: Table, row: Row, runs: list[Run], machines: list[str]) -> list[str]:
    model = "spaCy's `ner`" if row.config == PEER else f"`{row.config}`"
    title = [CORPORA[row.corpus], ", ".join(filter(None, [model, row.variant]))]
    on_cpu, on_gpu = ([run for run in runs if ("gpu" in run) == gpu] for gpu in (False, True))
    minutes = "; ".join(filter(None, (_minutes(each, machines) for each in (on_cpu, on_gpu))))
    runs = sorted(max(on_cpu, on_gpu, key=len), key=lambda run: run["seed"])
    (main,), *_ = table.columns.values()
    seeds = ", ".join(f"{run[main]:.1f}" for run in runs) if len(runs) > 1 else ""
    first, *others = (
        " / ".join(f"{mean(run[key] for run in runs):.1f}" for key in keys if key in runs[0])
        for keys in table.columns.values()
    )
    return [*title, first, seeds, *others, minutes, row.published]


def _minutes(runs: list[Run], machines: list[str]) -> str:
    timed = [run for run in runs if "minutes" in run]
    if not timed:
        return ""
    slowest = max(timed, key=lambda run: run["minutes"])
    machine = machines.index(slowest["hardware"]) + 1
    return f"{slowest['minutes']} ({machine}){', ended by the cap' if slowest['capped'] else ''}"

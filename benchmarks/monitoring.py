"""Time the way from a workbook to a chart, and write its table in docs/benchmarks.md.

Run it on an idle Linux machine: python benchmarks/monitoring.py TEXTS
TEXTS is a UTF-8 file of posts, one a line.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from table import write_table
from xlsxwriter import Workbook

READY = "spacy_zh_attn_ner"
N_NAMES, N_COMMON = 100_000, 100
BARE = f"""
import spacy
for doc in spacy.load({READY!r}).pipe(map(str.rstrip, open("posts.txt", encoding="utf-8"))):
    [ent._.confidence for ent in doc.ents]
"""


def write_posts(folder: Path, posts: list[str], count: int) -> None:
    rng, start = random.Random(0), datetime(2026, 1, 1)
    pairs = (rng.sample(posts, 2) for _ in range(count))
    texts = [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]
    (folder / "posts.txt").write_text("\n".join(texts), "utf-8")
    with Workbook(folder / "posts.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "time", "text"])
        for number, text in enumerate(texts, 1):
            sheet.write_row(number, 0, [number, start + timedelta(minutes=number)])
            sheet.write_string(number, 2, text)


def write_names(folder: Path, posts: list[str]) -> None:
    rng, letters = random.Random(0), [*Counter(filter(str.isalpha, "".join(posts)))]
    summary = (folder / "summary.csv").read_text("utf-8-sig").splitlines()[1 : N_COMMON + 1]
    names = dict.fromkeys(line.partition(",")[0] for line in summary)
    while len(names) < N_NAMES:
        names["".join(rng.choices(letters, k=rng.randint(2, 6)))] = None
    (folder / "names.txt").write_text("".join(f"{name}\tBRAND\n" for name in names), "utf-8")


def run(folder: Path, *arguments: str) -> tuple[float, float]:
    """The seconds and the peak MiB of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--posts", type=int, default=100_000)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ["OMP_NUM_THREADS"] = "1"
    posts = options.texts.read_text("utf-8").splitlines()
    annotate = "-m", READY, "annotate", READY, "posts.xlsx", "found.jsonl"
    summarize = "-m", READY, "summarize", "found.jsonl"
    with TemporaryDirectory() as name:
        write_posts(folder := Path(name), posts, options.posts // 10)
        _, small_peak = run(folder, *annotate)
        run(folder, *summarize, "summary.csv")
        write_names(folder, posts)
        write_posts(folder, posts, options.posts)
        bare, plain = run(folder, "-c", BARE), run(folder, *annotate)
        summary = run(folder, *summarize, "summary.html")
        listed = run(folder, *annotate, "--dictionary", "names.txt")
    rows = [
        ("`nlp.pipe` on a text file", bare, ""),
        ("`annotate` on the workbook", plain, f"{small_peak:,.0f} MiB on a tenth of the posts"),
        (
            "`summarize` as HTML",
            summary,
            f"Both: {(plain[0] + summary[0]) / bare[0] - 1:+.0%} on `nlp.pipe`",
        ),
        (
            "`annotate` with the dictionary",
            listed,
            f"{listed[0] / plain[0] - 1:+.0%} on `annotate`",
        ),
    ]
    lines = [["Step", "Seconds", "Peak MiB", "Compared"]]
    lines += [[title, f"{time:.0f}", f"{peak:,.0f}", note] for title, (time, peak), note in rows]
    print(*(" | ".join(line) for line in lines), sep="\n")
    write_table("monitoring", lines)


if __name__ == "__main__":
    main()

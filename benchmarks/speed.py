"""Characters a second on one core, text in to Docs out, beside spaCy's `ner` at its fastest.

python benchmarks/speed.py OUR_MODEL PEER_MODEL TEXTS

TEXTS is a UTF-8 file with one text a line. Run it on an idle Linux machine.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

REPEATS = 5
CHARACTERS = 100_000
BATCH_SIZES = (16, 64, 256, 1000)
LONG_TEXTS = (10_000, 100_000, 1_000_000)


def speed(annotate: Callable[[list[str]], Iterable[Any]], texts: list[str], repeats: int) -> float:
    """The median rate. Every entity is read, with its confidence where it has one."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        for doc in annotate(texts):
            for ent in doc.ents:
                _ = ent._.confidence if ent.has_extension("confidence") else None
        seconds.append(time.perf_counter() - start)
    return sum(map(len, texts)) / statistics.median(seconds)


def workloads(model: Path, lines: list[str], use_blis: bool, tune: bool) -> dict[str, float]:
    """With `tune`, each workload runs at its best batch size; without, at the model's own."""
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=use_blis))
    nlp = spacy.load(model)

    def piped(texts: list[str]) -> float:
        sizes = BATCH_SIZES if tune else [nlp.batch_size]
        pipes = [partial(nlp.pipe, batch_size=size) for size in sizes]
        # Choosing the batch size is also the warm-up.
        return speed(max(pipes, key=lambda pipe: speed(pipe, texts, 1)), texts, REPEATS)

    articles = ["\n".join(lines[i : i + 40]) for i in range(0, len(lines), 40)]
    return {
        "`nlp.pipe`, a text a line": piped(lines),
        "`nlp.pipe`, 40 lines a text": piped(articles),
        "`nlp(text)`, a text a line": speed(partial(map, nlp), lines[:300], REPEATS),
    }


def long_text(model: Path, text: str) -> tuple[float, float]:
    """The rate on one text, and the process's peak memory in MiB."""
    import spacy

    nlp = spacy.load(model)
    nlp(text[:1000])
    rate = speed(partial(map, nlp), [text], 1)
    return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ours", "peer", "texts"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    whole = options.texts.read_text(encoding="utf-8")
    lines = whole[:CHARACTERS].splitlines()

    ours = in_fresh_process(workloads, options.ours, lines, True, False)
    peers = [in_fresh_process(workloads, options.peer, lines, blis, True) for blis in (True, False)]
    print(
        "| Workload | Ours | `ner`, blis | `ner`, NumPy | Ratio to the faster |\n"
        + "|---" * 5
        + "|"
    )
    for name, rate in ours.items():
        blis, numpy = (peer[name] for peer in peers)
        print(
            f"| {name} | {rate:,.0f} | {blis:,.0f} | {numpy:,.0f} | {rate / max(blis, numpy):.1f} |"
        )

    print("\n| One text | Characters | A second | Peak MiB |\n" + "|---" * 4 + "|")
    for name, source in {"as written": whole, "no punctuation": filter(str.isalpha, whole)}.items():
        text = "".join(islice(cycle(source), max(LONG_TEXTS)))
        for length in LONG_TEXTS:
            rate, peak = in_fresh_process(long_text, options.ours, text[:length])
            print(f"| {name} | {length:,} | {rate:,.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()

"""Characters a second on one core, text in to Docs out, beside spaCy's `ner` at its fastest.

python benchmarks/speed.py TEXTS PEER_MODEL OUR_MODEL [OUR_MODEL ...] [--gpu-id N]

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


def workloads(model: Path, lines: list[str], ops: str | int, tune: bool) -> list[float]:
    """With `tune`, each workload runs at its best batch size; without, at the model's own.

    ops: "blis", "numpy" or a GPU's number
    """
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    if isinstance(ops, int):
        spacy.require_gpu(ops)
    else:
        set_current_ops(NumpyOps(use_blis=ops == "blis"))
    nlp = spacy.load(model)

    def piped(texts: list[str]) -> float:
        sizes = BATCH_SIZES if tune else [nlp.batch_size]
        pipes = [partial(nlp.pipe, batch_size=size) for size in sizes]
        # Choosing the batch size is also the warm-up.
        return speed(max(pipes, key=lambda pipe: speed(pipe, texts, 1)), texts, REPEATS)

    articles = ["\n".join(lines[i : i + 40]) for i in range(0, len(lines), 40)]
    return [piped(lines), piped(articles), speed(partial(map, nlp), lines[:300], REPEATS)]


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
    parser.add_argument("texts", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("ours", type=Path, nargs="+")
    parser.add_argument("--gpu-id", type=int)
    options = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    whole = options.texts.read_text(encoding="utf-8")
    lines = whole[:CHARACTERS].splitlines()

    backends = ["blis", "numpy"] if options.gpu_id is None else [options.gpu_id]
    peers = {ops: in_fresh_process(workloads, options.peer, lines, ops, True) for ops in backends}
    fastest = [max(rates) for rates in zip(*peers.values(), strict=True)]
    print("| Model | `nlp.pipe`, posts | `nlp.pipe`, 40 posts a text | `nlp(text)` |")
    print("|---" * 4 + "|")
    for ops, rates in peers.items():
        print(f"| `ner`, {ops} |", *(f"{rate:,.0f} |" for rate in rates))
    for model in options.ours:
        rates = in_fresh_process(workloads, model, lines, backends[0], False)
        cells = (f"{r:,.0f} ({r / peer:.1f}x) |" for r, peer in zip(rates, fastest, strict=True))
        print(f"| {model} |", *cells)

    print("\n| One text | Characters | A second | Peak MiB |\n" + "|---" * 4 + "|")
    for name, source in {"as written": whole, "no punctuation": filter(str.isalpha, whole)}.items():
        text = "".join(islice(cycle(source), max(LONG_TEXTS)))
        for length in LONG_TEXTS:
            rate, peak = in_fresh_process(long_text, options.ours[0], text[:length])
            print(f"| {name} | {length:,} | {rate:,.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()

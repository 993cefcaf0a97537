"""Characters a second on one core, text in to Docs out, beside spaCy's `ner` at its fastest.

python benchmarks/speed.py TEXTS PEER_MODEL OUR_MODEL [OUR_MODEL ...] [--gpu-id N] [--costs MODEL]

TEXTS is a UTF-8 file with one text a line. Run it on an idle Linux machine.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import time
import timeit
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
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


def costs(model: Path, lines: list[str]) -> tuple[float, float]:
    """How much longer sentiment makes `nlp.pipe`, and `annotate` takes than loading and piping."""
    import spacy

    from spacy_zh_attn_ner.batch.job import Job
    from spacy_zh_attn_ner.batch.loading import Recipe

    def seconds(*tasks: Callable[[], Any]) -> list[float]:
        """In turns, so that a slow spell of the machine falls on each."""
        rounds = [
            [timeit.timeit(task, "gc.enable()", number=1) for task in tasks]
            for _ in range(REPEATS + 1)
        ]
        return [statistics.median(column[1:]) for column in zip(*rounds, strict=True)]

    def pipe(nlp: Any) -> None:
        deque(nlp.pipe(lines), maxlen=0)

    whole, plain = spacy.load(model), spacy.load(model)
    component = plain.get_pipe("zh_attn_ner")
    component.codec.sentiments, component.model.shims[0].network.head = [], None
    with_sentiment, without = seconds(partial(pipe, whole), partial(pipe, plain))
    with TemporaryDirectory() as folder:
        Path(folder, "in.txt").write_text("\n".join(lines), encoding="utf-8")
        job = Job(Recipe(str(model)), Path(folder, "in.txt"), Path(folder, "out.jsonl"))
        command, bare = seconds(job.run, lambda: pipe(spacy.load(model)))
    return with_sentiment / without - 1, command / bare - 1


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("ours", type=Path, nargs="+")
    parser.add_argument("--gpu-id", type=int)
    parser.add_argument("--costs", type=Path, help="a model with a sentiment head")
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

    if options.costs:
        sentiment, command = in_fresh_process(
            costs, options.costs, whole[: 2 * CHARACTERS].splitlines()
        )
        print(f"\nSentiment adds {sentiment:.0%} to nlp.pipe, and annotate {command:.0%}.")

    print("\n| One text | Characters | A second | Peak MiB |\n" + "|---" * 4 + "|")
    for name, source in {"as written": whole, "no punctuation": filter(str.isalpha, whole)}.items():
        text = "".join(islice(cycle(source), max(LONG_TEXTS)))
        for length in LONG_TEXTS:
            rate, peak = in_fresh_process(long_text, options.ours[0], text[:length])
            print(f"| {name} | {length:,} | {rate:,.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()

"""Nested entities in CMeEE, beside spaCy's `spancat`. It writes the table in docs/benchmarks.md.

Run it in the project folder: python benchmarks/nesting.py
A model that was trained already is kept, so run it again on an idle machine for the speeds.
"""

import os
from argparse import Namespace
from pathlib import Path

import accuracy
import peer
import prediction
import spacy
from rows import RUNS, Row
from spacy.cli.init_config import init_config
from spacy.language import Language
from table import write_table
from thinc.api import NumpyOps, set_current_ops

from spacy_zh_attn_ner.doc.gold import Entity, as_entity, read_gold
from spacy_zh_attn_ner.doc.nesting import SPANS_KEY
from spacy_zh_attn_ner.evaluation.counts import total
from spacy_zh_attn_ner.evaluation.entities import count_labels
from spacy_zh_attn_ner.training.corpus import make_corpus

CORPUS = "cmeee"
OURS = {
    "`default`": Row(CORPUS, "default"),
}
# spaCy's own config stops at three tokens, which are characters here.
LONGEST_SPAN = 12
PEER_STEPS = 2200


def train_spancat() -> Path:
    if not (output := RUNS / f"{CORPUS}-spancat").joinpath("model-last").exists():
        config = init_config(lang="zh", pipeline=["spancat"], optimize="efficiency")
        config["components"]["spancat"]["suggester"]["sizes"] = [*range(1, LONGEST_SPAN + 1)]
        config["training"]["max_steps"] = PEER_STEPS
        config.to_disk(path := RUNS / "spancat.cfg", interpolate=False)
        paths = [f"--{key}={path}" for key, path in peer.corpus_paths(CORPUS).items()]
        accuracy.python("spacy", "train", path, *paths, "--output", output)
    return output / "model-best"


def train_ours(row: Row) -> Path:
    if not (output := RUNS / row.key).joinpath("model-last").exists():
        accuracy.train(row, 0, output, Namespace(vectors="auto", pkuseg="", gpu_id=-1, cap=60))
    return output / "model-best"


def inner_of(spans: set[Entity]) -> set[Entity]:
    """Those that lie within a longer one. `spancat`'s spans may cross, so they form no tree."""
    return {
        (start, end, label)
        for start, end, label in spans
        if any(a <= start and end <= b and b - a > end - start for a, b, _ in spans)
    }


def measure(nlp: Language, is_peer: bool) -> tuple[float, float, float]:
    """F1 on all spans and on the inner ones, and characters a second."""
    golds = list(map(read_gold, make_corpus(Path("corpus", CORPUS, "test.spacy"))(nlp)))
    texts = [gold.text for gold in golds]
    found = [set(map(as_entity, doc.spans[SPANS_KEY])) for doc in nlp.pipe(texts)]
    pairs = [(set(gold.all_entities), own) for gold, own in zip(golds, found, strict=True)]
    every, inner = (
        total(s for pair in pairs for s in count_labels(*map(choose, pair)).values()).fscore
        for choose in (set, inner_of)
    )
    return 100 * every, 100 * inner, prediction.pipe_rates(nlp, [texts[:100], texts], is_peer)[-1]


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for step in ("fetch", "convert"):
        accuracy.python("spacy_zh_attn_ner", "project", step, CORPUS)
    ours = {title: train_ours(row) for title, row in OURS.items()}
    spancat, runs = train_spancat(), []
    for use_blis in (True, False):
        set_current_ops(NumpyOps(use_blis=use_blis))
        runs.append(measure(spacy.load(spancat), is_peer=True))
    results = {"spaCy's `spancat`": (fastest := max(runs, key=lambda run: run[-1]))}
    results |= {title: measure(spacy.load(path), is_peer=False) for title, path in ours.items()}
    lines = [["Model", "All spans, F1", "Inner spans, F1", "Characters a second"]]
    for title, (every, inner, rate) in results.items():
        speed = f"{rate:,.0f} ({rate / fastest[-1]:.2g}x)"
        lines.append([title, f"{every:.1f}", f"{inner:.1f}", speed])
    print(*(" | ".join(line) for line in lines), sep="\n")
    write_table("nesting", lines)


if __name__ == "__main__":
    main()

"""Train on 200 labelled sentences, beside spaCy's `ner`, and write the table in docs/benchmarks.md.

Run it in the project folder, with the corpora converted: python benchmarks/few_labels.py
"""

import os
import random
from argparse import Namespace
from pathlib import Path
from statistics import mean

import accuracy
from rows import CORPORA, NO_WEIGHTS, PEER, RUNS, SCRATCH, Row
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from table import write_table

NAMES = ["weibo", "resume", "cluener"]
# The dev split comes out of the sentences that the user has labelled.
N_SENTENCES, N_DEV = 200, 20
SEEDS = (0, 1, 2)
SYSTEMS = {
    "`default`": Row("", "default"),
    f"`default`, {SCRATCH}": Row("", "default", SCRATCH, NO_WEIGHTS),
    "spaCy's `ner`": Row("", PEER, overrides=("training.max_steps=1600",)),
}


def write_sample(corpus: str, seed: int) -> str:
    """Writes random sentences of the training split as a corpus, and returns its name."""
    docs = list(DocBin().from_disk(f"corpus/{corpus}/train.spacy").get_docs(Vocab()))
    sample = random.Random(seed).sample(docs, N_SENTENCES)
    (folder := Path("corpus", f"{corpus}_few_{seed}")).mkdir(exist_ok=True)
    for split, own in {"train": sample[N_DEV:], "dev": sample[:N_DEV]}.items():
        DocBin(docs=own).to_disk(folder / f"{split}.spacy")
    return folder.name


def f1(system: Row, corpus: str, seed: int) -> float:
    row = system._replace(corpus=write_sample(corpus, seed))
    if not (output := RUNS / row.key).joinpath("model-last").exists():
        accuracy.train(row, seed, output, Namespace(vectors="auto", pkuseg="", gpu_id=-1, cap=60))
    return accuracy.score(output / "model-best", corpus)["f1"]


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    lines = [["Model", *map(CORPORA.__getitem__, NAMES), "Mean"]]
    for title, system in SYSTEMS.items():
        scores = [mean(f1(system, corpus, seed) for seed in SEEDS) for corpus in NAMES]
        lines.append([title, *(f"{score:.1f}" for score in [*scores, mean(scores)])])
        print(*lines[-1], sep=" | ", flush=True)
    write_table("few", lines)


if __name__ == "__main__":
    main()

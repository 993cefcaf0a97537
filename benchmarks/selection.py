"""Simulate one round of labelling, and write the table in docs/benchmarks.md.

Run it in the project folder, with the corpora converted: python benchmarks/selection.py
A model learns a few random texts of a training split, and selects more from the rest, whose labels
stand in for a person's. It then trains on, and so do two copies that were given random texts.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from itertools import accumulate, islice
from pathlib import Path
from statistics import mean

from rows import CORPORA
from spacy.language import Language
from spacy.training import Corpus, Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import load_config, load_model_from_config
from table import write_table
from thinc.api import fix_random_seed

from spacy_zh_attn_ner.annotate.fields import Fields
from spacy_zh_attn_ner.annotate.selection import select_rows
from spacy_zh_attn_ner.annotate.uncertainty import measure_rows
from spacy_zh_attn_ner.annotate.workers import annotate_here

START, SELECTED, SEEDS = 100, 200, 3
# Every model gets as many steps, so that more text does not also mean more training.
STEPS = 100
BEFORE, OURS = "Before", "`--select`"
RIVALS = "Random, as many texts", "Random, as many characters"


def read(folder: Path, split: str, nlp: Language) -> list[Example]:
    return list(Corpus(folder / f"{split}.spacy")(nlp))


def size(examples: list[Example]) -> int:
    return sum(len(example.text) for example in examples)


def blank(vectors: str) -> Language:
    overrides = {"paths.vectors": vectors, "training.optimizer.learn_rate.total_steps": STEPS}
    return load_model_from_config(load_config("configs/default.cfg", overrides), auto_fill=True)


def train(nlp: Language, examples: list[Example], seed: int) -> Language:
    """A copy of the pipeline, trained on. It keeps its last weights, and needs no dev split."""
    nlp, settings = deepcopy(nlp), nlp.config["training"]

    def epochs() -> Iterator[Example]:
        while True:
            yield from random.sample(examples, len(examples))

    fix_random_seed(seed)
    optimizer = nlp.create_optimizer()
    for batch in islice(minibatch_by_words(epochs(), settings["batcher"]["size"]), STEPS):
        nlp.update(batch, drop=settings["dropout"], sgd=optimizer)
        optimizer.step_schedules()
    return nlp


def start(nlp: Language, examples: list[Example], seed: int) -> Language:
    fix_random_seed(seed)
    settings = nlp.config.interpolate()["initialize"]["components"]["zh_attn_ner"]
    vectors = {name: settings[name] for name in ("vectors", "char_vectors")}
    nlp.get_pipe("zh_attn_ner").initialize(lambda: examples, **vectors)
    return train(nlp, examples, seed)


def select(nlp: Language, pool: list[Example]) -> list[Example]:
    """What `annotate --select` would write."""
    rows = ({"text": example.text, "index": index} for index, example in enumerate(pool))
    measured = (line for _, line in annotate_here(nlp, Fields(), rows, measure_rows))
    return [pool[row["index"]] for row in select_rows(nlp, Fields(), measured, SELECTED)]


def f1(nlp: Language, examples: list[Example]) -> float:
    docs = nlp.pipe(example.text for example in examples)
    scored = [Example(doc, eg.reference) for doc, eg in zip(docs, examples, strict=True)]
    return 100 * nlp.get_pipe("zh_attn_ner").score(scored)["ents_f"]


def simulate(folder: Path, split: str, vectors: str) -> dict[str, list[tuple[int, int, float]]]:
    """For each way to choose, and each seed: the texts and characters added, and the F1."""
    nlp, results = blank(vectors), defaultdict(list)
    texts, held_out = read(folder, "train", nlp), read(folder, split, nlp)
    for seed in range(SEEDS):
        shuffled = random.Random(seed).sample(texts, len(texts))
        first, pool = shuffled[:START], shuffled[START:]
        model = start(nlp, first, seed)
        selected = select(model, pool)
        budget, sizes = size(selected), accumulate(len(example.text) for example in pool)
        as_long = next(count for count, total in enumerate(sizes, start=1) if total >= budget)
        choices = [], pool[:SELECTED], pool[:as_long], selected
        for name, added in zip([BEFORE, *RIVALS, OURS], choices, strict=True):
            score = f1(train(model, first + added, seed) if added else model, held_out)
            results[name].append((len(added), size(added), score))
            print(folder.name, seed, name, *results[name][-1], flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["weibo", "resume"])
    parser.add_argument("--folder", type=Path, default=Path("corpus"), help="which holds them")
    parser.add_argument("--vectors", default="zh_core_web_md", help="as the config's paths.vectors")
    parser.add_argument("--dev", action="store_true", help="score on dev, and write no table")
    options = parser.parse_args()
    cells = [["Corpus", "Choice", "Texts added", "Characters added", "F1", "Each seed"]]
    for corpus in options.corpora:
        split = "dev" if options.dev else "test"
        for name, runs in simulate(options.folder / corpus, split, options.vectors).items():
            texts, characters, scores = zip(*runs, strict=True)
            added = f"{mean(texts):,.0f}", f"{mean(characters):,.0f}"
            seeds = ", ".join(f"{score:.1f}" for score in scores)
            cells.append([CORPORA[corpus], name, *added, f"{mean(scores):.1f}", seeds])
    if not options.dev:
        write_table("selection", cells)


if __name__ == "__main__":
    main()

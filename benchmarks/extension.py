"""Add TITLE to the ready pipeline from 100 sentences, and write its table in docs/benchmarks.md.

Run it in the project folder: python benchmarks/extension.py GENERAL [--split dev] [--model FOLDER]
GENERAL is as for ready.py. The corpora resume, weibo, msra and ready must be converted. With
--split dev or --model it only prints.
"""

import random
from collections.abc import Collection
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import spacy
import srsly
from ready import (
    Labelled,
    macro_f1,
    name_f1,
    name_sets,
    news_sentiment,
    parse_options,
    review_sentiment,
    spacy_finder,
)
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.vocab import Vocab
from table import write_table

from spacy_zh_attn_ner import READY_NAME
from spacy_zh_attn_ner.cli.project.convert import convert
from spacy_zh_attn_ner.cli.project.fit import fit
from spacy_zh_attn_ner.corpus.docbin import read_docs
from spacy_zh_attn_ner.doc.gold import entities_of

LABEL = "TITLE"
# The dev split comes out of the sentences that the user has labelled.
N_SENTENCES, N_DEV = 100, 10
SEEDS = (0, 1, 2)


def read_labelled(corpus: str, split: str) -> Labelled:
    docs = read_docs(Path("corpus", corpus, f"{split}.spacy"), Vocab())
    return [(doc.text, entities_of(doc)) for doc in docs]


def extend(model: str, seed: int, overrides: list[str] | None = None) -> Language:
    """Trains on random sentences of Resume in which only the one label is marked."""
    name = f"extension-{seed}"
    sample = random.Random(seed).sample(read_labelled("resume", "train"), N_SENTENCES)
    rows = [{"text": text, "spans": [e for e in own if e[2] == LABEL]} for text, own in sample]
    with TemporaryDirectory() as folder:
        # The workflow wants a test split, but training never reads it.
        splits = {"train": rows[N_DEV:], "dev": rows[:N_DEV], "test": rows[:N_DEV]}
        for split, own in splits.items():
            srsly.write_jsonl(Path(folder, f"{split}.jsonl"), own)
        convert(name, "jsonl", Path(folder), extend=model)
    output = Path("training", name)
    fit(name, Path("configs/default.cfg"), output, overrides, seed=seed, extend=model)
    return spacy.load(output / "model-best")


def label_f1(nlp: Language, labelled: Labelled, labels: Collection[str]) -> float:
    score = PRFScore()
    found = spacy_finder(nlp)([text for text, _ in labelled])
    for pair in zip(found, (gold for _, gold in labelled), strict=True):
        score.score_set(*({entity for entity in own if entity[2] in labels} for own in pair))
    return score.fscore


def measure(nlp: Language, general: Path, split: str) -> dict[str, float]:
    others = set(nlp.get_pipe("zh_attn_ner").labels) - {LABEL}
    resume, written = (read_labelled(corpus, split) for corpus in ("resume", "ready"))
    names = name_sets(general, split).items()
    return {
        f"`{LABEL}` in Resume, F1": label_f1(nlp, resume, [LABEL]),
        **{f"Names in {title}, F1": name_f1(spacy_finder(nlp), own) for title, own in names},
        "The other labels in the written corpus, F1": label_f1(nlp, written, others),
        "`news_sentiment`, macro F1": macro_f1(list(news_sentiment(nlp, general))),
        "`review_sentiment`, macro F1": macro_f1(list(review_sentiment(nlp, general))),
    }


def main() -> None:
    options = parse_options(__doc__)
    before = measure(spacy.load(options.model), options.general, options.split)
    runs = [measure(extend(options.model, seed), options.general, options.split) for seed in SEEDS]
    lines = [["", "Ready pipeline", "Extended", "Each seed"]]
    for title, score in before.items():
        own = [100 * run[title] for run in runs]
        seeds = ", ".join(f"{each:.1f}" for each in own)
        lines.append([title, f"{100 * score:.1f}", f"{mean(own):.1f}", seeds])
    print(*(" | ".join(line) for line in lines), sep="\n")
    if (options.model, options.split) == (READY_NAME, "test"):
        write_table("extension", lines)


if __name__ == "__main__":
    main()

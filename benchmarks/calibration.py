"""Measure how well the confidences are calibrated, and write the table in docs/benchmarks.md.

Run it in the project folder: python benchmarks/calibration.py
The models are those that accuracy.py has left.
"""

from pathlib import Path

import spacy
from rows import CORPORA, RUNS
from spacy.language import Language
from table import Cells, write_table

from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.evaluation.calibration import expected_calibration_error
from spacy_zh_attn_ner.evaluation.report.comparison import Comparison
from spacy_zh_attn_ner.training.corpus import make_corpus


def guesses_of(nlp: Language, corpus: str) -> list[tuple[float, bool]]:
    examples = list(make_corpus(Path("corpus", corpus, "test.spacy"))(nlp))
    docs = nlp.pipe(example.predicted for example in examples)
    comparisons = map(Comparison.of, docs, map(read_gold, examples), strict=True)
    return [guess for each in comparisons for guess in each.guesses()]


def table() -> Cells:
    yield ["Corpus", "Entities found", "Calibrated", "The CRF's own probability"]
    for corpus, title in CORPORA.items():
        if (model := RUNS / f"{corpus}-default-0/model-best").exists():
            calibrated = guesses_of(nlp := spacy.load(model), corpus)
            nlp.get_pipe("zh_attn_ner").scheme.scalings = {}
            errors = map(expected_calibration_error, (calibrated, guesses_of(nlp, corpus)))
            yield [title, f"{len(calibrated):,}", *(f"{error:.3f}" for error in errors)]


if __name__ == "__main__":
    lines = list(table())
    print(*(" | ".join(line) for line in lines), sep="\n")
    write_table("calibration", lines)

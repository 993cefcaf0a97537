"""The workflow's `evaluate` step, which prints and saves a model's scores."""

from pathlib import Path

import spacy
import srsly
from spacy.cli.evaluate import print_prf_per_type
from wasabi import msg

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.evaluating import read_examples, require_scores
from spacy_zh_attn_ner.evaluation.scorer import TITLES

TABLES = {"ents_per_type": ("Entities", "label"), "sentiment_per_type": ("Sentiment", "class")}


def evaluate(model: Path, data: Path, output: Path, gpu_id: int = -1) -> None:
    """As `spacy evaluate`, which would leave out the scores that it does not know."""
    use_device(gpu_id)
    nlp = spacy.load(model)
    require_scores(scores := nlp.evaluate(read_examples(nlp, data)), data)
    known = {key: value for key, value in scores.items() if value is not None}
    rows = [(title, f"{100 * known[key]:.2f}") for key, title in TITLES.items() if key in known]
    msg.table(rows, title=f"Scores on {data}", aligns=("l", "r"))
    for key, titles in TABLES.items():
        if key in known:
            print_prf_per_type(msg, known[key], *titles)
    output.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_json(output, scores)
    msg.good(f"Saved the scores to {output}")

from pathlib import Path

import spacy
import srsly
from spacy.cli.evaluate import print_prf_per_type
from spacy.training import Corpus
from wasabi import msg

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail

ROWS = {
    "ents_p": "Precision",
    "ents_r": "Recall",
    "ents_f": "F1",
    "ents_named_f": "F1, named",
    "ents_nominal_f": "F1, nominal",
    "sentiment_f": "Sentiment of gold spans, macro F1",
    "sentiment_mixed_f": "  in texts of mixed sentiment",
    "sentiment_acc": "Sentiment of gold spans, accuracy",
    "ents_sentiment_f": "F1 of span with sentiment",
    "core_ents_f": "Core entities, F1",
    "core_sentiment_f": "Core entities with sentiment, F1",
    "core_total": "Core entities, total",
}
TABLES = {"ents_per_type": ("Entities", "label"), "sentiment_per_type": ("Sentiment", "class")}


def evaluate(model: Path, data: Path, output: Path, gpu_id: int = -1) -> None:
    """As `spacy evaluate`, which would leave out the scores that it does not know."""
    use_device(gpu_id)
    nlp = spacy.load(model)
    scores = nlp.evaluate(Corpus(data)(nlp))
    known = {key: value for key, value in scores.items() if value is not None}
    rows = [(title, f"{100 * known[key]:.2f}") for key, title in ROWS.items() if key in known]
    if not rows:
        fail(f"There is nothing to score: {data} has no annotated entities.")
    msg.table(rows, title=f"Scores on {data}", aligns=("l", "r"))
    for key, titles in TABLES.items():
        if key in known:
            print_prf_per_type(msg, known[key], *titles)
    output.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_json(output, scores)
    msg.good(f"Saved the scores to {output}")

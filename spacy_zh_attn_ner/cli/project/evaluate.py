from pathlib import Path

import spacy
import srsly
from spacy.cli.evaluate import print_prf_per_type
from spacy.training import Corpus
from wasabi import msg

from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.project.device import use_device

ROWS = {
    "ents_p": "Precision",
    "ents_r": "Recall",
    "ents_f": "F1",
    "ents_named_f": "F1, named",
    "ents_nominal_f": "F1, nominal",
}


def evaluate(model: Path, data: Path, output: Path, gpu_id: int = -1) -> None:
    """As `spacy evaluate`, which would leave out the scores that it does not know."""
    use_device(gpu_id)
    nlp = spacy.load(model)
    scores = nlp.evaluate(Corpus(data)(nlp))
    if scores["ents_f"] is None:
        fail(f"There is nothing to score: {data} has no annotated entities.")
    rows = [(title, f"{100 * scores[key]:.2f}") for key, title in ROWS.items() if key in scores]
    msg.table(rows, title=f"Scores on {data}", aligns=("l", "r"))
    print_prf_per_type(msg, scores["ents_per_type"], "Scores", "label")
    output.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_json(output, scores)
    msg.good(f"Saved the scores to {output}")

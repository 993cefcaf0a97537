"""The workflow's `evaluate` step, which prints and saves a model's scores."""

from pathlib import Path
from unicodedata import east_asian_width

import spacy
import srsly
import typer
from wasabi import msg

from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.evaluating import read_examples, require_scores, warn_if_too_small
from spacy_zh_attn_ner.cli.project.show import show
from spacy_zh_attn_ner.cli.report import report
from spacy_zh_attn_ner.evaluation.scorer import TITLES
from spacy_zh_attn_ner.files.output import atomic_write

TABLES = {
    "ents_per_type": "Entities (per label)",
    "spans_inner_per_type": "Inner entities (per label)",
    "sentiment_per_type": "Sentiment (per class)",
}


def evaluate(model: Path, data: Path, output: Path, gpu_id: int = -1) -> None:
    """As `spacy evaluate`, which would leave out the scores that it does not know."""
    use_device(gpu_id)
    if output.suffix != ".json":
        fail(f"{output} must end in .json.")
    with report_errors():
        nlp = spacy.load(model)
    scores = nlp.evaluate(read_examples(nlp, data), scorer_cfg={"intervals": True})
    require_scores(scores, data)
    known = {key: value for key, value in scores.items() if value is not None}
    totals = {title: [_percent(known[key])] for key, title in TITLES.items() if key in known}
    print_table(f"Scores on {data}", totals)
    for key, title in TABLES.items():
        if key in known:
            rows = {name: [_percent(own[k]) for k in "prf"] for name, own in known[key].items()}
            print_table(title, {"": ["P", "R", "F"]} | rows)
    warn_if_too_small(scores, data)
    scores.pop("intervals", None)
    with report_errors(), atomic_write(output) as draft:
        srsly.write_json(draft, scores)
    msg.good(f"Saved the scores to {output}")


def review(name: str, corpus: Path, gpu_id: int) -> None:
    """Runs the steps that follow the training of the run `name`."""
    model = Path("training", name, "model-best")
    evaluate(model, corpus / "test.spacy", Path("metrics", f"{name}.json"), gpu_id)
    report(str(model), corpus / "dev.spacy", Path("metrics", f"{name}.html"), gpu_id=gpu_id)
    show(model, corpus / "test.spacy")


def print_table(title: str, rows: dict[str, list[str]]) -> None:
    """Aligns the numbers. spaCy's tables do not, after a long name or a Chinese one."""
    msg.divider(title)
    widths = {name: sum(1 + (east_asian_width(c) in "WF") for c in name) for name in rows}
    for name, cells in rows.items():
        padding = " " * (max(widths.values()) - widths[name])
        typer.echo(name + padding + "".join(f"{cell:>9}" for cell in cells))


def _percent(score: float) -> str:
    return f"{100 * score:.2f}"

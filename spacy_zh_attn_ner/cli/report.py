"""The command `report MODEL DATA OUT.html`, which writes a page of scores and errors."""

from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.training import Example
from typer import Argument, Option

from spacy_zh_attn_ner.annotate.loading import PipelineOptions, recognizers_of
from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.evaluating import read_examples, require_scores, warn_if_too_small
from spacy_zh_attn_ner.cli.options import GpuId, ModelName
from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.doc.nesting import all_spans
from spacy_zh_attn_ner.evaluation.report.comparison import Comparison
from spacy_zh_attn_ner.evaluation.report.page import render
from spacy_zh_attn_ner.files.output import atomic_write, check_output


def report(
    model: ModelName,
    data: Annotated[Path, Argument(help="Labelled texts, as a .spacy file.")],
    target: Annotated[Path, Argument(metavar="OUT.html")],
    train: Annotated[Path | None, Option(help="By default, the train.spacy beside DATA.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Write one page of scores, confusions, thresholds and the worst errors."""
    if target.suffix.lower() not in (".html", ".htm"):
        fail(f"{target} must end in .html.")
    use_device(gpu_id)
    if train is None and (beside := data.parent / "train.spacy").exists():
        train = beside
    with report_errors():
        nlp = (options := PipelineOptions(model)).load()
        check_output(target, filter(None, [data, train, *options.paths(nlp)]))
    examples = _predict(nlp, data)
    *_, recognizer = recognizers_of(nlp)
    require_scores(scores := recognizer.score(examples, intervals=True), data)
    seen = unfiltered = None
    if recognizer.threshold:
        recognizer.threshold = 0.0
        unfiltered = _compare(_predict(nlp, data))
    if train:
        seen = {e.text.casefold() for eg in read_examples(nlp, train) for e in all_spans(eg.y)}
    page = render(f"{model} on {data}", scores, _compare(examples), seen, unfiltered)
    with report_errors(), atomic_write(target) as draft:
        draft.write_bytes(page.encode(errors="replace"))
    warn_if_too_small(scores, data)
    typer.echo(f"Wrote {target}")


def _predict(nlp: Language, data: Path) -> list[Example]:
    given = read_examples(nlp, data)
    docs = nlp.pipe(example.predicted for example in given)
    return [Example(doc, example.reference) for doc, example in zip(docs, given, strict=True)]


def _compare(examples: list[Example]) -> list[Comparison]:
    return [Comparison.of(example.predicted, read_gold(example)) for example in examples]

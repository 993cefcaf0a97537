"""The workflow's `distill` step, which trains a student model and evaluates it."""

from pathlib import Path

from spacy_zh_attn_ner.cli import distill as command
from spacy_zh_attn_ner.cli.errors import fail
from spacy_zh_attn_ner.cli.project.evaluate import evaluate
from spacy_zh_attn_ner.cli.project.show import show
from spacy_zh_attn_ner.cli.project.table import converted_folder, vectors_of
from spacy_zh_attn_ner.cli.report import report
from spacy_zh_attn_ner.cli.training import Overrides


def distill(
    corpus: str,
    config: str,
    name: str,
    overrides: Overrides = None,
    raw: str = "",
    text_field: str = "text",
    teacher: str = "bert",
    vectors: str = "auto",
    seed: int = 0,
    gpu_id: int = -1,
) -> None:
    """Run `distill` on the corpus, and score the student as the `train` workflow would."""
    if not raw:
        fail("Name the raw text that the teacher is to label: --vars.raw FILE, one text a line.")
    if name == f"{corpus}-{config}":
        name = f"{corpus if config == 'default' else name}-distilled"
    data, output = converted_folder(corpus), Path("training", name)
    as_config = Path("configs", f"{teacher}.cfg")
    command.distill(
        data,
        Path(raw),
        output,
        overrides,
        teacher=str(as_config) if as_config.is_file() else teacher,
        config=Path("configs", f"{config}.cfg"),
        text_field=text_field,
        vectors=vectors_of(corpus, vectors),
        seed=seed,
        gpu_id=gpu_id,
    )
    model = output / "model-best"
    evaluate(model, data / "test.spacy", Path("metrics", f"{name}.json"), gpu_id)
    report(str(model), data / "dev.spacy", Path("metrics", f"{name}.html"), gpu_id=gpu_id)
    show(model, data / "test.spacy")

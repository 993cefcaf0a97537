"""The `distill` workflow's steps, which plan a student model, and train and evaluate it."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spacy_zh_attn_ner.cli import distill as command
from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.project.evaluate import review
from spacy_zh_attn_ner.cli.project.plan import print_plan, require_idle
from spacy_zh_attn_ner.cli.project.table import config_file, converted_folder, vectors_of
from spacy_zh_attn_ner.cli.training import Overrides, settings_of
from spacy_zh_attn_ner.distill.overrides import load_configs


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
    extend: Annotated[str, Option(hidden=True)] = "",
    plan: Annotated[bool, Option(help="Only print the settings, and check them.")] = False,
) -> None:
    """Run `distill` on the corpus, and score the student as the `train` workflow would."""
    if not raw:
        fail("Name the raw text that the teacher is to label: --vars.raw FILE, one text a line.")
    if extend:
        fail("Only the train workflow can extend a model. Leave out --vars.extend.")
    if name == f"{corpus}-{config}":
        name = f"{corpus if config == 'default' else name}-distilled"
    if config_file(teacher).is_file():
        teacher = str(config_file(teacher))
    data, output, student = converted_folder(corpus), Path("training", name), config_file(config)
    own_vectors = vectors_of(corpus, vectors)
    if plan:
        print_plan(
            output,
            corpus=corpus,
            raw=raw,
            text_field=text_field,
            teacher=teacher,
            config=student,
            vectors=own_vectors or vectors,
            seed=seed,
            gpu_id=gpu_id,
            overrides=" ".join(overrides or ["none"]),
        )
        use_device(gpu_id)
        with report_errors():
            load_configs(teacher, student, settings_of(data, own_vectors, seed, overrides))
            require_idle(output)
        return
    command.distill(
        data,
        Path(raw),
        output,
        overrides,
        teacher=teacher,
        config=student,
        text_field=text_field,
        vectors=own_vectors,
        seed=seed,
        gpu_id=gpu_id,
    )
    review(name, data, gpu_id)

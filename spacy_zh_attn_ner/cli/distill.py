"""The command `distill CORPUS RAW OUT`, which trains a fast model on a teacher's labels."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_zh_attn_ner.annotate.fields import Fields
from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.cli.device import use_device
from spacy_zh_attn_ner.cli.errors import report_errors
from spacy_zh_attn_ner.cli.new import TEMPLATE
from spacy_zh_attn_ner.cli.options import GpuId
from spacy_zh_attn_ner.cli.training import Overrides, settings_of
from spacy_zh_attn_ner.distill.run import Distillation

_TEACHER_HELP = "A config, which is trained first, or a trained model. [default: the bert config]"


def distill(
    corpus: Annotated[Path, Argument(help="The folder of train.spacy, dev.spacy and test.spacy.")],
    raw: Annotated[Path, Argument(help="Unlabelled text, one a line, or JSONL or CSV.")],
    output: Annotated[Path, Argument(metavar="OUT", help="The folder that gets model-best.")],
    overrides: Overrides = None,
    teacher: Annotated[str | None, Option(help=_TEACHER_HELP)] = None,
    config: Annotated[Path | None, Option(help="The student's. [default: default]")] = None,
    text_field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    encoding: Annotated[str | None, Option(help="Of RAW. Detected unless given.")] = None,
    vectors: Annotated[str | None, Option(help="The student's word vectors, or none.")] = None,
    seed: int = 0,
    gpu_id: GpuId = -1,
) -> None:
    """Teach a fast model what BERT finds in your raw text. Run it again to resume after a kill."""
    use_device(gpu_id)
    teacher = teacher or str(TEMPLATE / "configs/bert.cfg")
    student = config or TEMPLATE / "configs/default.cfg"
    settings = settings_of(corpus, vectors, seed, overrides)
    texts = Input(raw, Fields(text_field), encoding=encoding)
    with report_errors():
        Distillation(corpus, texts, output, teacher, student, settings, gpu_id).run()

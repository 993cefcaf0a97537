"""Trains the teacher, unless an earlier run did, and checks that it suits the student."""

import shutil
from pathlib import Path
from typing import Any

from spacy.cli.train import train
from wasabi import msg

from spacy_zh_attn_ner.distill.gold import GoldSummary
from spacy_zh_attn_ner.files.checksums import digest
from spacy_zh_attn_ner.pipeline.recognizer import Recognizer
from spacy_zh_attn_ner.util.errors import SetupError

DATA_KEYS = ("paths.train", "paths.dev")
NAME_KEYS = ("paths.gazetteer", "paths.names", "corpora.train.names")


def train_teacher(config: Path, settings: dict[str, Any], folder: Path, gpu_id: int) -> Path:
    """The folder of a trained teacher. An earlier one is replaced only by a finished one."""
    files = [config, *(Path(settings[key]) for key in DATA_KEYS)]
    files += [Path(settings[key]) for key in NAME_KEYS if Path(settings.get(key) or "").is_file()]
    others = sorted(item for item in settings.items() if item[0] not in DATA_KEYS)
    wanted, stamp = f"{digest(files).hex()} {others}", folder / "trained_on.txt"
    if stamp.is_file() and stamp.read_text("utf-8") == wanted:
        msg.good(f"The teacher in {folder} was trained on this data, with these settings")
    else:
        msg.divider("Training the teacher")
        draft = folder.with_suffix(".unfinished")
        train(config, draft, use_gpu=gpu_id, overrides=settings)
        shutil.rmtree(draft / "model-last")
        (draft / stamp.name).write_text(wanted, "utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    return folder / "model-best"


def require_agreement(teacher: Recognizer, gold: GoldSummary) -> None:
    for what in ("labels", "sentiments"):
        taught, known = (sorted(getattr(each, what)) for each in (teacher, gold))
        if taught != known:
            raise SetupError(f"The teacher's {what}, {taught}, are not the corpus's, {known}.")

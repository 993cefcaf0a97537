"""One run of `distill`. Each step is skipped where an earlier run left it done."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.cli._util import show_validation_error
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.util import dict_to_dot, load_config
from spacy.vocab import Vocab
from wasabi import msg

from spacy_zh_attn_ner.batch.fields import Fields
from spacy_zh_attn_ner.batch.journal import Journal
from spacy_zh_attn_ner.batch.loading import Recipe, recognizers_of
from spacy_zh_attn_ner.corpus.report import CorpusError
from spacy_zh_attn_ner.distilling.exclusion import HeldTexts
from spacy_zh_attn_ner.distilling.labelling import label
from spacy_zh_attn_ner.distilling.raw import read_raw
from spacy_zh_attn_ner.errors import SetupError
from spacy_zh_attn_ner.files import digest
from spacy_zh_attn_ner.tokenizer import texts_of

# The gold is repeated until it is about this much of what the student reads, within a limit.
GOLD_SHARE = 0.25
MAX_COPIES = 10


@dataclass
class Course:
    #: A config, or a trained pipeline.
    teacher: str
    student: Path
    #: Config overrides, with the paths of the gold.
    settings: dict[str, Any]
    output: Path
    gpu_id: int

    def run(self, source: Path, fields: Fields) -> None:
        for_teacher, for_student = self._share_settings()
        gold, dev = (Path(self.settings[f"paths.{split}"]) for split in ("train", "dev"))
        test = dev.with_name("test.spacy")
        texts, labels = _read_corpus(gold)
        held = _read_corpus(dev)[0] + (_read_corpus(test)[0] if test.exists() else [])
        raw = read_raw(source, fields, texts, HeldTexts(held))
        print(raw.summary)

        model = self._train_teacher(for_teacher, gold, dev) if for_teacher else self.teacher
        lessons = self.output / "corpus"
        self._label(Recipe(model), labels, raw.texts, lessons / "labelled.spacy")

        msg.divider("Training the student")
        copies = sum(map(len, raw.texts)) / sum(map(len, texts)) * GOLD_SHARE / (1 - GOLD_SHARE)
        _repeat(gold, lessons, min(MAX_COPIES, max(1, round(copies))))
        overrides = for_student | {"paths.train": str(lessons)}
        train(self.student, self.output, use_gpu=self.gpu_id, overrides=overrides)

    def _share_settings(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The teacher gets those that its config has, and the student all but the teacher's own."""
        is_config = self.teacher.endswith(".cfg")
        teachers = _keys_in(Path(self.teacher), self.settings) if is_config else []
        students = [*_keys_in(self.student, self.settings), *self.settings.keys() - teachers]
        for_teacher, for_student = (
            {k: self.settings[k] for k in ks} for ks in (teachers, students)
        )
        with show_validation_error(self.student):  # Now, and not when the teacher has done.
            load_config(self.student, for_student)
        return for_teacher, for_student

    def _train_teacher(self, settings: dict[str, Any], *data: Path) -> str:
        msg.divider("Training the teacher")
        folder = self.output / "teacher"
        stamp, model = folder / "finished", folder / "model-best"
        wanted = digest([Path(self.teacher), *data]).hex() + repr(sorted(settings.items()))
        if model.is_dir() and stamp.is_file() and stamp.read_text("utf-8") == wanted:
            msg.good(f"{model} was trained on this data, with these settings")
        else:
            stamp.unlink(missing_ok=True)
            train(self.teacher, folder, use_gpu=self.gpu_id, overrides=settings)
            stamp.write_text(wanted, "utf-8")
        return str(model)

    def _label(self, recipe: Recipe, labels: set[str], texts: list[str], target: Path) -> None:
        teacher = recipe.load()
        if (known := set(recognizers_of(teacher)[-1].labels)) != labels:
            raise SetupError(
                f"The teacher's labels, {sorted(known)}, are not the corpus's, {sorted(labels)}."
            )
        journal = Journal(self.output / "labels.journal", recipe.fingerprint(teacher))
        label(teacher, texts, journal, target)
        msg.good(f"Labelled {len(texts):,} texts, {journal.resumed:,} of them in an earlier run")


def _keys_in(config: Path, keys: Iterable[str]) -> list[str]:
    own = [f"{key}." for key in dict_to_dot(load_config(config))]
    return [key for key in keys if any(each.startswith(f"{key}.") for each in own)]


def _read_corpus(path: Path) -> tuple[list[str], set[str]]:
    """Its texts and its labels."""
    if not path.is_file():
        raise CorpusError(f"There is no {path}. Make it with the convert command.")
    docs = list(DocBin().from_disk(path).get_docs(Vocab()))
    return texts_of(docs), {ent.label_ for doc in docs for ent in doc.ents}


def _repeat(gold: Path, folder: Path, copies: int) -> None:
    for stale in folder.glob("gold-*.spacy"):
        stale.unlink()
    for number in range(copies):
        shutil.copyfile(gold, folder / f"gold-{number}.spacy")

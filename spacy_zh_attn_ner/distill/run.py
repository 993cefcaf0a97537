"""One run of `distill`. All that can fail is tried before the teacher's hours begin."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.cli._util import show_validation_error
from spacy.cli.train import train
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.util import dict_to_dot, load_config
from thinc.api import Config
from wasabi import msg

from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.journal import Journal
from spacy_zh_attn_ner.annotate.loading import PipelineOptions, recognizers_of
from spacy_zh_attn_ner.distill.exclusion import HeldOutTexts
from spacy_zh_attn_ner.distill.gold import GoldSummary
from spacy_zh_attn_ner.distill.labelling import THRESHOLD, Labeller
from spacy_zh_attn_ner.distill.raw import read_raw
from spacy_zh_attn_ner.distill.teacher import DATA_KEYS, require_agreement, train_teacher
from spacy_zh_attn_ner.files.output import lock_output
from spacy_zh_attn_ner.util.errors import OutputError, SetupError

# The gold is repeated until it is about this much of what the student reads, within a limit.
GOLD_SHARE = 0.25
MAX_COPIES = 10
FOR_TEACHER = "teacher."
SCALE = "initialize.after_init.scale"
MIN_SCALE = 0.2


@dataclass
class Distillation:
    """Trains a teacher, labels the raw text with it, and trains a student into `output`."""

    corpus: Path
    raw: Input
    output: Path
    #: A config, or a trained pipeline.
    teacher: str
    student: Path
    #: Config overrides, with the paths of the gold.
    settings: dict[str, Any]
    gpu_id: int

    def run(self) -> None:
        self._check_paths()
        for_teacher, for_student = self._share_settings()
        train_path, dev_path = (Path(for_student[key]) for key in DATA_KEYS)
        gold = GoldSummary.read(train_path)
        raw = read_raw(self.raw, gold.texts, self._held_out(dev_path))
        print(raw.summary)
        with show_validation_error(self.student):
            trial = init_nlp(load_config(self.student, for_student), use_gpu=self.gpu_id)
        if not gold.labels:
            raise SetupError(f"{train_path} has no labels, so there is nothing to teach.")
        with lock_output(self.output / "lock"):
            model = self.teacher
            if for_teacher is not None:
                folder = self.output / "teacher"
                model = str(train_teacher(Path(model), for_teacher, folder, self.gpu_id))
            self._label(PipelineOptions(model, THRESHOLD), trial, gold, raw.texts)
            gold_size, raw_size = (sum(map(len, each.texts)) for each in (gold, raw))
            copies = _copies(gold_size, raw_size)
            for number in range(copies):
                shutil.copyfile(train_path, self._student_data / f"gold-{number}.spacy")
            msg.divider("Training the student")
            schedule = _shortened(trial.config, gold_size / (raw_size + copies * gold_size))
            overrides = schedule | for_student | {"paths.train": str(self._student_data)}
            train(self.student, self.output, use_gpu=self.gpu_id, overrides=overrides)

    def _held_out(self, dev: Path) -> HeldOutTexts:
        splits = {dev, *filter(Path.exists, (self.corpus / f"{s}.spacy" for s in ("dev", "test")))}
        return HeldOutTexts(text for path in splits for text in GoldSummary.read(path).texts)

    @property
    def _student_data(self) -> Path:
        return self.output / "student-data"

    def _check_paths(self) -> None:
        replaced = [self._student_data, self.output / "model-best", self.output / "model-last"]
        for given in (self.corpus, self.raw.path, Path(self.teacher)):
            if any(given.resolve().is_relative_to(path.resolve()) for path in replaced):
                raise OutputError(f"This run would replace {given}. Name another output.")
        if self.output.resolve().is_relative_to(self.raw.path.resolve()):
            raise OutputError(f"{self.output} is in the raw text's folder. Name another output.")

    def _share_settings(self) -> tuple[dict[str, Any] | None, dict[str, Any]]:
        """The overrides of the teacher, if it is to be trained, and those of the student."""
        named = {k: value for k, value in self.settings.items() if k.startswith(FOR_TEACHER)}
        student = {k: value for k, value in self.settings.items() if k not in named}
        if not self.teacher.endswith(".cfg"):
            if named:
                raise SetupError(f"The teacher is trained already, so it takes no {min(named)}.")
            return None, student
        own, students = (dict_to_dot(load_config(c)) for c in (Path(self.teacher), self.student))
        teacher = {k: student.pop(k) for k in list(student) if k in own and k not in students}
        shared = [*DATA_KEYS, "system.seed"]
        if own.get("paths.vectors"):
            shared.append("paths.vectors")
        teacher |= {k: student[k] for k in shared if k in student}
        return teacher | {k.removeprefix(FOR_TEACHER): v for k, v in named.items()}, student

    def _label(
        self, options: PipelineOptions, student: Language, gold: GoldSummary, texts: list[str]
    ) -> None:
        """Leaves the labelled texts, and nothing else, as the student's data."""
        teacher = options.load()
        require_agreement(recognizers_of(teacher)[-1], gold)
        shutil.rmtree(self._student_data, ignore_errors=True)
        labeller = Labeller(teacher, recognizers_of(student)[-1], gold.has_nouns)
        settings = options.fingerprint(teacher) + labeller.settings
        journal = Journal(self.output / "labels.journal", settings)
        labeller.label(texts, journal, self._student_data / "labelled.spacy")
        msg.good(f"Labelled {len(texts):,} texts, {journal.resumed:,} of them in an earlier run")


def _copies(gold_size: int, raw_size: int) -> int:
    wanted = raw_size * GOLD_SHARE / (1 - GOLD_SHARE)
    return min(MAX_COPIES, max(1, round(wanted / max(1, gold_size))))


def _shortened(config: Config, gold_share: float) -> dict[str, float]:
    """The override that shortens the schedule. That of as much gold makes a worse student."""
    scale = dict_to_dot(config).get(SCALE)
    return {SCALE: scale * max(MIN_SCALE, gold_share**0.5)} if scale else {}

"""One run of `distill`. All that can fail is tried before the teacher's hours begin."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import dict_to_dot, set_dot_to_object
from thinc.api import Config
from wasabi import msg

from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.journal import Journal
from spacy_zh_attn_ner.annotate.loading import PipelineOptions, recognizers_of
from spacy_zh_attn_ner.distill.exclusion import HeldOutTexts
from spacy_zh_attn_ner.distill.gold import GoldSummary
from spacy_zh_attn_ner.distill.labelling import THRESHOLD, Labeller
from spacy_zh_attn_ner.distill.overrides import DATA_KEYS, load_configs
from spacy_zh_attn_ner.distill.raw import read_raw
from spacy_zh_attn_ner.files.output import holds
from spacy_zh_attn_ner.pipeline.recognizer import Recognizer
from spacy_zh_attn_ner.training.inputs import input_paths
from spacy_zh_attn_ner.training.output import OutputFolder
from spacy_zh_attn_ner.training.run import initialize, train_model
from spacy_zh_attn_ner.util.errors import OutputError, SetupError

# The gold is repeated until it is about this much of what the student reads, within a limit.
GOLD_SHARE = 0.25
MAX_COPIES = 10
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
        self._require_outside([self.corpus, self.raw.path, Path(self.teacher), self.student])
        teacher, student = load_configs(self.teacher, self.student, self.settings)
        for config in filter(None, (teacher, student)):
            self._require_outside(input_paths(config).values())
        train_path, dev_path = (Path(self.settings[key]) for key in DATA_KEYS)
        gold = GoldSummary.read(train_path)
        raw = read_raw(self.raw, gold.texts, self._held_out(dev_path))
        print(raw.summary)
        trial = initialize(student, self.gpu_id)
        if not gold.labels:
            raise SetupError(f"{train_path} has no labels, so there is nothing to teach.")
        with (output := OutputFolder(self.output)).lock():
            model = self._train_teacher(teacher) if teacher else self.teacher
            self._label(PipelineOptions(model, THRESHOLD), trial, gold, raw.texts)
            gold_size, raw_size = (sum(map(len, each.texts)) for each in (gold, raw))
            copies = _copies(gold_size, raw_size)
            for number in range(copies):
                shutil.copyfile(train_path, self._student_data / f"gold-{number}.spacy")
            student["paths"]["train"] = str(self._student_data)
            if SCALE not in self.settings:
                _shorten(student, gold_size / (raw_size + copies * gold_size))
            train_model(student, output, self.gpu_id, "student")

    def _held_out(self, dev: Path) -> HeldOutTexts:
        splits = {dev, *filter(Path.exists, (self.corpus / f"{s}.spacy" for s in ("dev", "test")))}
        return HeldOutTexts(text for path in splits for text in GoldSummary.read(path).texts)

    @property
    def _student_data(self) -> Path:
        return self.output / "student-data"

    def _require_outside(self, inputs: Iterable[Path]) -> None:
        OutputFolder(self.output).require_outside(inputs, self._student_data)
        if holds(self.raw.path, self.output):
            raise OutputError(f"{self.output} is in the raw text's folder. Name another output.")

    def _train_teacher(self, config: Config) -> str:
        train_model(config, folder := OutputFolder(self.output / "teacher"), self.gpu_id, "teacher")
        return str(folder.path / "model-best")

    def _label(
        self, options: PipelineOptions, student: Language, gold: GoldSummary, texts: list[str]
    ) -> None:
        """Leaves the labelled texts, and nothing else, as the student's data."""
        teacher = options.load()
        _require_agreement(recognizers_of(teacher)[-1], gold)
        shutil.rmtree(self._student_data, ignore_errors=True)
        labeller = Labeller(teacher, recognizers_of(student)[-1], gold.has_nouns)
        settings = options.fingerprint(teacher) + labeller.settings
        journal = Journal(self.output / "labels.journal", settings)
        labeller.label(texts, journal, self._student_data / "labelled.spacy")
        msg.good(f"Labelled {len(texts):,} texts, {journal.resumed:,} of them in an earlier run")


def _require_agreement(teacher: Recognizer, gold: GoldSummary) -> None:
    for what in ("labels", "sentiments"):
        taught, known = (sorted(getattr(each, what)) for each in (teacher, gold))
        if taught != known:
            raise SetupError(f"The teacher's {what}, {taught}, are not the corpus's, {known}.")


def _copies(gold_size: int, raw_size: int) -> int:
    wanted = raw_size * GOLD_SHARE / (1 - GOLD_SHARE)
    return min(MAX_COPIES, max(1, round(wanted / max(1, gold_size))))


def _shorten(config: Config, gold_share: float) -> None:
    """Shortens the schedule. That of as much gold makes a worse student."""
    if scale := dict_to_dot(config.interpolate()).get(SCALE):
        set_dot_to_object(config, SCALE, scale * max(MIN_SCALE, gold_share**0.5))

"""Shares the overrides of `distill` between the teacher and the student."""

from pathlib import Path
from typing import Any

from thinc.api import Config

from spacy_zh_attn_ner.training.config import explaining, load_config, read_config
from spacy_zh_attn_ner.training.settings import known_keys
from spacy_zh_attn_ner.util.errors import SetupError

type Settings = dict[str, Any]

DATA_KEYS = ("paths.train", "paths.dev")
FOR_TEACHER = "teacher."


def load_configs(teacher: str, student: Path, settings: Settings) -> tuple[Config | None, Config]:
    """The checked configs of the teacher, if it is to be trained, and of the student."""
    for_teacher, for_student = _share(settings, teacher, student)
    teachers = None if for_teacher is None else load_config(Path(teacher), for_teacher)
    return teachers, load_config(student, for_student)


def _share(settings: Settings, teacher: str, student: Path) -> tuple[Settings | None, Settings]:
    named = {key: value for key, value in settings.items() if key.startswith(FOR_TEACHER)}
    rest = {key: value for key, value in settings.items() if key not in named}
    if not teacher.endswith(".cfg"):
        if named:
            raise SetupError(f"The teacher is trained already, so it takes no {min(named)}.")
        return None, rest
    teachers, students = read_config(Path(teacher)), read_config(student)
    with explaining("Cannot distill"):
        teachers_alone = known_keys(teachers, teachers) - known_keys(students, students)
    own = {key: rest.pop(key) for key in list(rest) if key in teachers_alone}
    shared = [*DATA_KEYS, "system.seed"]
    if teachers.get("paths", {}).get("vectors"):
        shared.append("paths.vectors")
    own |= {key: rest[key] for key in shared if key in rest}
    return own | {key.removeprefix(FOR_TEACHER): value for key, value in named.items()}, rest

"""The folder that a training writes, where only a finished model replaces a finished model."""

import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from spacy_zh_attn_ner.files.output import holds, lock_output, replace_folder
from spacy_zh_attn_ner.training.inputs import checksum
from spacy_zh_attn_ner.util.errors import OutputError

MODELS = ("model-best", "model-last")
STAMP = "trained_on.txt"


@dataclass(frozen=True)
class OutputFolder:
    """Holds the finished models, and beside them `unfinished-N` for each run that was stopped."""

    path: Path

    def lock(self) -> AbstractContextManager[None]:
        return lock_output(self.path / "lock")

    def require_outside(self, inputs: Iterable[Path], *others: Path) -> None:
        """Refuses an input that lies in the models, or in `others` that the run replaces too."""
        replaced = [*self._replaced(), *others]
        for given in inputs:
            if any(holds(path, given) for path in replaced):
                raise OutputError(f"This run would replace {given}. Name another output.")

    def require_apart(self, base: Path) -> None:
        """Refuses to replace the model that the run goes on from, or to write into it."""
        if holds(base, self.path) or any(holds(path, base) for path in self._replaced()):
            raise OutputError(
                f"This run would replace or change {base}, which it goes on from. "
                "Give it another name, with --vars.name (or --name, in the train command)."
            )

    def is_trained_on(self, fingerprint: str) -> bool:
        """Whether the models are those that a run with this fingerprint left."""
        stamp = self.path / STAMP
        return stamp.is_file() and stamp.read_bytes() == _stamp(self.path, fingerprint)

    def new_draft(self) -> Path:
        """An empty folder for a run's checkpoints."""
        drafts = (self.path / f"unfinished-{number}" for number in count(1))
        draft = next(each for each in drafts if not each.exists())
        draft.mkdir(parents=True)
        return draft

    def finish(self, draft: Path, fingerprint: str) -> None:
        (draft / STAMP).write_bytes(_stamp(draft, fingerprint))
        draft.rename(self._finished)
        self.install_finished()

    def install_finished(self) -> None:
        """Puts a finished run's models in place. If this is killed, a second call completes it."""
        if not self._finished.exists():
            return
        for name in (*MODELS, STAMP):
            if (new := self._finished / name).exists():
                replace_folder(new, self.path / name)
        for folder in (*self._drafts(), self._finished):
            shutil.rmtree(folder)

    @property
    def _finished(self) -> Path:
        return self.path / "finished-run"

    def _replaced(self) -> list[Path]:
        return [*(self.path / name for name in MODELS), *self._drafts(), self._finished]

    def _drafts(self) -> list[Path]:
        return list(self.path.glob("unfinished-[0-9]*/"))


def _stamp(folder: Path, fingerprint: str) -> bytes:
    return " ".join([fingerprint, *(checksum(folder / name) for name in MODELS)]).encode()

"""One run of `annotate`, from the input files to the output."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import tee
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Thread

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from spacy_zh_attn_ner.batch import inputs, outputs
from spacy_zh_attn_ner.batch.fields import Fields, Row, find
from spacy_zh_attn_ner.batch.journal import Journal, to_line
from spacy_zh_attn_ner.batch.loading import Recipe
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import PIPE, Source
from spacy_zh_attn_ner.files import drafting

# If this many records are bad before one is good, or have no title, the fault is in the command.
PATIENCE = 100
_WATCHDOG = "zh_attn_ner_watchdog"


@dataclass
class Job:
    recipe: Recipe
    source: Path
    target: Path
    fields: Fields = Fields()  # noqa: RUF009 (immutable)
    format: str | None = None
    input_format: str | None = None
    encoding: str | None = None
    n_process: int = 1

    def run(self) -> str:
        """Returns a summary."""
        self._good = self._bad = self._titled = 0
        self._report = Report()
        self._check_paths()
        format = self._check_formats()
        nlp = self.recipe.load()
        rows = self._usable_rows(nlp.max_length)
        if self.target == PIPE:
            sys.stdout.buffer.writelines(to_line(done) for _, done in self._annotate(nlp, rows))
            return self._summary(0)
        journal = Journal(self.target, self.recipe.fingerprint(nlp) + repr(self.fields).encode())
        with journal.held():
            journal.extend(self._annotate(nlp, journal.skip_done(rows)))
            with drafting(self.target) as draft:
                outputs.WRITERS[format](journal, self.fields, draft)
        return self._summary(journal.resumed)

    def _check_paths(self) -> None:
        if self.source != PIPE and not self.source.exists():
            raise CorpusError(f"There is no {self.source}.")
        if self.target != PIPE:
            inside = self.source != PIPE and self.target.resolve().is_relative_to(
                self.source.resolve()
            )
            if inside or (self.target.exists() and not self.target.is_file()):
                raise CorpusError(f"{self.target} is in the input or is not a file. Name another.")

    def _check_formats(self) -> str:
        suffix = ".jsonl" if self.target == PIPE else self.target.suffix.lower()
        format = self.format or outputs.SUFFIXES.get(suffix)
        permitted = ["jsonl"] if self.target == PIPE else outputs.WRITERS
        if format is None or format not in permitted:
            raise CorpusError(f"For {self.target}, --format must be one of {', '.join(permitted)}.")
        if self.input_format not in (None, *inputs.FORMATS):
            raise CorpusError(f"--input-format must be one of {', '.join(inputs.FORMATS)}.")
        return format

    def _usable_rows(self, max_length: int) -> Iterator[Row]:
        source = Source(self.source, self.encoding)
        for place, row in inputs.read_input(
            source, self.input_format, self.fields.text, self._report
        ):
            try:
                usable = self._require_usable(row, max_length)
            except UnusableRow as error:
                self._bad += 1
                tqdm.write(f"Skipped {place}: {error}", file=sys.stderr)
            else:
                self._good += 1
                self._titled += not self.fields.title or find(usable, self.fields.title) is not None
                yield usable
            if self._good + self._bad == PATIENCE:
                self._check_counts(most_bad=PATIENCE - 1)
        self._check_counts(most_bad=2 * self._good)

    def _require_usable(self, row: Row | UnusableRow, max_length: int) -> Row:
        if isinstance(row, UnusableRow):
            raise row
        if sum(map(len, self.fields.parts_of(row))) > max_length:
            raise UnusableRow(f"longer than {max_length:,} characters")
        if self.format == "sohu" and find(row, outputs.SOHU_ID) is None:
            raise UnusableRow(f"--format sohu needs a {outputs.SOHU_ID!r}")
        return row

    def _check_counts(self, most_bad: int) -> None:
        if self._bad > most_bad:
            raise CorpusError(f"Most records of {self.source} are bad: see above.")
        if self._good and not self._titled:
            raise CorpusError(f"No record has the --title-field {self.fields.title!r}.")

    def _annotate(self, nlp: Language, rows: Iterator[Row]) -> Iterator[tuple[Row, Row]]:
        if self.n_process > 1:
            nlp.add_pipe(_WATCHDOG, first=True)
        ahead, behind = tee(rows)
        docs = nlp.pipe(map(self.fields.text_of, ahead), n_process=self.n_process)
        for doc, row in zip(tqdm(docs, unit=" texts", disable=None), behind, strict=True):
            yield row, self.fields.annotated(row, doc)

    def _summary(self, resumed: int) -> str:
        earlier = f" ({resumed:,} by an earlier run)" if resumed else ""
        counts = f"Annotated: {self._good:,}{earlier}. Skipped: {self._bad:,}."
        return "\n".join([*self._report.reading(), counts])


@Language.component(_WATCHDOG)
def _exit_with_parent(doc: Doc) -> Doc:
    """spaCy's workers would wait for ever once their parent is killed."""
    _start_watching()
    return doc


@cache
def _start_watching() -> None:
    def wait(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        Thread(target=wait, args=[parent], daemon=True).start()

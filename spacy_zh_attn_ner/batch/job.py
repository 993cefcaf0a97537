"""One run of `annotate`, from the input files to the output."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.batch import inputs, outputs, workers
from spacy_zh_attn_ner.batch.fields import Fields, Row
from spacy_zh_attn_ner.batch.journal import Done, Journal
from spacy_zh_attn_ner.batch.loading import Recipe
from spacy_zh_attn_ner.batch.tally import Tally
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import PIPE
from spacy_zh_attn_ner.files import drafting


@dataclass
class Job:
    recipe: Recipe
    source: Path
    target: Path
    fields: Fields = Fields()  # noqa: RUF009 (immutable)
    format: str | None = None
    input_format: str | None = None
    encoding: str | None = None
    #: None is one here, and one a core on Ray.
    n_process: int | None = None

    def run(self) -> str:
        """Returns a summary."""
        self.check_paths()
        format, report = self._check_formats(), Report()
        tally = Tally(self.source, self.fields, outputs.SOHU_ID if format == "sohu" else None)
        nlp = self.recipe.load()
        rows = inputs.read_rows(tally, report, nlp.max_length, self.input_format, self.encoding)
        if self.target == PIPE:
            sys.stdout.buffer.writelines(line for _, line in self._annotate(nlp, rows))
            return "\n".join([*report.reading(), tally.summary()])
        settings = self.recipe.fingerprint(nlp) + repr(self.fields).encode()
        journal = Journal(self.target.with_name(f".{self.target.name}.partial"), settings)
        with journal.held():
            journal.extend(self._annotate(nlp, journal.skip_done(rows)))
            with drafting(self.target) as draft:
                outputs.WRITERS[format](journal, self.fields, draft)
            journal.path.unlink()
        return "\n".join([*report.reading(), tally.summary(journal.resumed)])

    def check_paths(self) -> None:
        if self.source != PIPE and not self.source.exists():
            raise CorpusError(f"There is no {self.source}.")
        if self.target == PIPE:
            return
        is_input = self.target.resolve().is_relative_to(self.source.resolve())
        if is_input or (self.target.exists() and not self.target.is_file()):
            raise CorpusError(f"{self.target} is in the input or is not a file. Name another.")

    def _check_formats(self) -> str:
        if ".parquet" in (self.source.suffix.lower(), self.target.suffix.lower()):
            raise CorpusError("Parquet is read and written by Ray: add --ray local.")
        suffix = ".jsonl" if self.target == PIPE else self.target.suffix.lower()
        format = self.format or outputs.SUFFIXES.get(suffix)
        permitted = ["jsonl"] if self.target == PIPE else outputs.WRITERS
        if format is None or format not in permitted:
            raise CorpusError(f"For {self.target}, --format must be one of {', '.join(permitted)}.")
        if self.input_format not in (None, *inputs.FORMATS):
            raise CorpusError(f"--input-format must be one of {', '.join(inputs.FORMATS)}.")
        return format

    def _annotate(self, nlp: Language, rows: Iterator[Row]) -> Done:
        if self.n_process and self.n_process > 1:
            done = workers.annotate_in_pool(self.recipe, self.fields, rows, self.n_process)
        else:
            done = workers.annotate_here(nlp, self.fields, rows)
        return iter(tqdm(done, unit=" texts", disable=None))

"""One run of `annotate`, from the input files to the output."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.annotate import outputs, workers
from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.inputs import Input
from spacy_zh_attn_ner.annotate.journal import Done, Journal
from spacy_zh_attn_ner.annotate.loading import PipelineOptions
from spacy_zh_attn_ner.annotate.selection import select_rows
from spacy_zh_attn_ner.annotate.uncertainty import measure_rows
from spacy_zh_attn_ner.annotate.validation import RowValidator
from spacy_zh_attn_ner.files.output import atomic_write, check_output, lock_output
from spacy_zh_attn_ner.files.source import PIPE, Encodings
from spacy_zh_attn_ner.util.errors import InputError, OutputError


@dataclass
class Job:
    """The pipeline, input and output of one run."""

    options: PipelineOptions
    source: Input
    target: Path
    format: str | None = None
    #: None means one process, or one for each core on Ray.
    n_process: int | None = None
    #: How many texts to select for labelling. None means that all are written.
    select: int | None = None

    def run(self) -> str:
        """Annotates the input, writes the output, and returns a summary."""
        format, encodings, fields = self._check_formats(), Encodings(), self.source.fields
        validator = RowValidator(
            self.source.path, fields, outputs.SOHU_ID if format == "sohu" else None
        )
        nlp = self.prepare(encodings)
        rows = self.source.usable_rows(validator, encodings, nlp.max_length)
        if self.target == PIPE:
            lines, notes = self._to_write(nlp, (line for _, line in self._annotate(nlp, rows)))
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()
            return "\n".join([*encodings.summary(), validator.summary(), *notes])
        settings = self.options.fingerprint(nlp) + repr((fields, bool(self.select))).encode()
        journal = Journal(self.target.with_name(f".{self.target.name}.partial"), settings)
        validator.earlier_work = self.target, journal.path
        with lock_output(journal.path.with_suffix(".lock")):
            try:
                rows = journal.skip_done(rows)
                journal.extend(self._annotate(nlp, rows, journal.resumed))
            except BaseException:
                journal.drop_if_empty()
                raise
            lines, notes = self._to_write(nlp, journal)
            with atomic_write(self.target) as draft:
                outputs.WRITERS[format](lines, fields, draft)
            journal.path.unlink()
        return "\n".join([*encodings.summary(), validator.summary(journal.resumed), *notes])

    def prepare(self, encodings: Encodings) -> Language:
        """Loads the pipeline, and raises if the output would replace an input or someone's work."""
        self.source.check()
        nlp = self.options.load(encodings)
        if self.target != PIPE:
            check_output(self.target, [self.source.path, *self.options.paths(nlp)])
            if self.select and self.target.exists():
                raise OutputError(
                    f"{self.target} exists, and may hold corrected labels. Name another output."
                )
        return nlp

    def _check_formats(self) -> str:
        """Returns the output format, or raises if this job cannot read or write as asked."""
        if ".parquet" in (self.source.path.suffix.lower(), self.target.suffix.lower()):
            if self.select:
                raise OutputError("--select neither reads nor writes Parquet. Use JSONL or CSV.")
            raise OutputError("Parquet needs Ray, and so Python 3.14: add --ray local.")
        suffix = ".jsonl" if self.target == PIPE else self.target.suffix.lower()
        format = self.format or outputs.SUFFIXES.get(suffix)
        permitted = ["jsonl"] if self.target == PIPE else outputs.WRITERS
        if format is None or format not in permitted:
            raise OutputError(f"For {self.target}, --format must be one of {', '.join(permitted)}.")
        return format

    def _annotate(self, nlp: Language, rows: Iterator[Row], resumed: int = 0) -> Done:
        """The line of each row. To select, it only measures: few rows will need annotating."""
        fields, task = self.source.fields, measure_rows if self.select else Fields.annotate
        if self.n_process and self.n_process > 1:
            done = workers.annotate_on_cores(nlp, self.options, fields, rows, self.n_process, task)
        else:
            done = workers.annotate_here(nlp, fields, rows, task)
        # Counting reads the input once more, so it is done only for someone who watches.
        total = self.source.count_rows() if sys.stderr.isatty() else None
        return iter(tqdm(done, total=total, initial=resumed, unit=" texts", disable=None))

    def _to_write(self, nlp: Language, lines: Iterable[bytes]) -> tuple[outputs.Lines, list[str]]:
        """The annotated rows that belong in the output, and what the summary says of them."""
        if not self.select:
            return lines, []
        fields = self.source.fields
        if not (rows := select_rows(nlp, fields, lines, self.select)):
            raise InputError(f"{self.source.path} holds no text to label.")
        size = sum(len(fields.text_of(row)) for row in rows)
        note = f"Selected: {len(rows):,}, of {size:,} characters in all."
        if len(rows) < self.select:
            note += " The input has no more texts that are unlike these."
        return [line for _, line in workers.annotate_here(nlp, fields, rows)], [note]

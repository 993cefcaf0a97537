"""One run of `annotate`, from the input files to the output."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import tee
from pathlib import Path

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.batch import inputs, outputs
from spacy_zh_attn_ner.batch.fields import Fields, Row
from spacy_zh_attn_ner.batch.journal import Journal, to_line
from spacy_zh_attn_ner.batch.loading import Recipe
from spacy_zh_attn_ner.corpus.json_rows import UnusableRow
from spacy_zh_attn_ner.corpus.report import CorpusError
from spacy_zh_attn_ner.corpus.source import PIPE
from spacy_zh_attn_ner.files import drafting

# If this many records are bad before one is good, the fault is in the command.
PATIENCE = 100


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
        self._good = self._bad = 0
        files, format = self._check_files(), self._check_formats()
        nlp = self.recipe.load()
        rows = self._usable_rows(files, nlp.max_length)
        if self.target == PIPE:
            sys.stdout.buffer.writelines(to_line(done) for _, done in self._annotate(nlp, rows))
            return self._summary(0)
        journal = Journal(self.target, self.recipe.fingerprint(nlp) + repr(self.fields).encode())
        journal.extend(self._annotate(nlp, journal.skip_done(rows)))
        with drafting(self.target) as draft:
            outputs.WRITERS[format](journal, self.fields, draft)
        journal.path.unlink()
        return self._summary(journal.resumed)

    def _check_files(self) -> list[Path]:
        if self.source != PIPE and not self.source.exists():
            raise CorpusError(f"There is no {self.source}.")
        if self.target != PIPE:
            inside = self.source != PIPE and self.target.resolve().is_relative_to(
                self.source.resolve()
            )
            if inside or (self.target.exists() and not self.target.is_file()):
                raise CorpusError(f"{self.target} is in the input or is not a file. Name another.")
        return inputs.list_files(self.source)

    def _check_formats(self) -> str:
        suffix = ".jsonl" if self.target == PIPE else self.target.suffix.lower()
        format = self.format or outputs.SUFFIXES.get(suffix)
        permitted = ["jsonl"] if self.target == PIPE else outputs.WRITERS
        if format is None or format not in permitted:
            raise CorpusError(f"For {self.target}, --format must be one of {', '.join(permitted)}.")
        if self.input_format not in (None, *inputs.READERS):
            raise CorpusError(f"--input-format must be one of {', '.join(inputs.READERS)}.")
        return format

    def _usable_rows(self, files: list[Path], max_length: int) -> Iterator[Row]:
        for path in files:
            for place, row in inputs.read_rows(
                path, self.input_format, self.encoding, self.fields.text
            ):
                try:
                    if isinstance(row, UnusableRow):
                        raise row
                    if sum(map(len, self.fields.parts_of(row))) > max_length:
                        raise UnusableRow(f"longer than {max_length:,} characters")
                except UnusableRow as error:
                    self._bad += 1
                    tqdm.write(f"Skipped {place}: {error}", file=sys.stderr)
                    if not self._good and self._bad == PATIENCE:
                        raise CorpusError(f"{self.source} starts with only bad records.") from None
                else:
                    self._good += 1
                    yield row
        if self._bad and not self._good:
            raise CorpusError(f"{self.source} has only bad records.")

    def _annotate(self, nlp: Language, rows: Iterator[Row]) -> Iterator[tuple[Row, Row]]:
        ahead, behind = tee(rows)
        docs = nlp.pipe(map(self.fields.text_of, ahead), n_process=self.n_process)
        for doc, row in zip(tqdm(docs, unit=" texts", disable=None), behind, strict=True):
            yield row, self.fields.annotated(row, doc)

    def _summary(self, resumed: int) -> str:
        earlier = f" ({resumed:,} by an earlier run)" if resumed else ""
        return f"Annotated: {self._good:,}{earlier}. Skipped: {self._bad:,}."

"""Skips a job's bad records, and stops the job when there are too many."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from spacy_zh_attn_ner.annotate.fields import Fields, Row, as_text, find
from spacy_zh_attn_ner.files.source import Location, in_brief
from spacy_zh_attn_ner.util.errors import InputError, RowError

# If this many records are bad before one is good, or have no title, the fault is in the command.
PATIENCE = 100


@dataclass
class RowValidator:
    """Filters rows, and counts and reports those that it skips."""

    source: Path
    fields: Fields
    #: A field that every row must have, besides its text.
    required: str | None = None
    #: A part only collects. The validator that it is added to prints the messages and raises.
    is_part: bool = False
    #: What an empty input must not replace, since a failed export or pipe leaves one.
    earlier_work: Sequence[Path] = ()
    good: int = 0
    titled: int = 0
    bad: int = 0
    files_passed_over: int = 0
    complaints: list[str] = field(default_factory=list)

    def usable(
        self, rows: Iterable[tuple[Location, Row | RowError]], max_length: int
    ) -> Iterator[Row]:
        for location, row in rows:
            try:
                usable = self._require_usable(row, max_length)
            except RowError as error:
                self.bad += 1
                self.complaints.append(f"Skipped {location}: {error}")
            else:
                self.good += 1
                self.titled += not self.fields.title or find(usable, self.fields.title) is not None
                yield usable
            self._report()

    def pass_over(self, files_by_reason: dict[str, list[Path]]) -> None:
        for reason, files in files_by_reason.items():
            self.files_passed_over += len(files)
            self.complaints.append(f"Passed over {in_brief(files)}: {reason}")
        self._report()

    def add(self, part: RowValidator) -> None:
        """Merges in the counts and messages of one part's validator."""
        self.good, self.titled, self.bad = (
            self.good + part.good,
            self.titled + part.titled,
            self.bad + part.bad,
        )
        self.complaints += part.complaints
        self._report()

    def finish(self) -> None:
        """Raises if over two thirds of the records were bad, or none had the title field."""
        self._raise_if_unusable(too_many_bad=self.bad > 2 * self.good)
        for path in () if self.good else self.earlier_work:
            if path.is_file() and path.stat().st_size:
                raise InputError(f"{self.source} holds no text, so {path} is left as it is.")

    def summary(self, resumed: int = 0) -> str:
        earlier = f" ({resumed:,} by an earlier run)" if resumed else ""
        files = f" Files passed over: {n:,}." if (n := self.files_passed_over) else ""
        return f"Annotated: {self.good:,}{earlier}. Skipped: {self.bad:,}.{files}"

    def _require_usable(self, row: Row | RowError, max_length: int) -> Row:
        if isinstance(row, RowError):
            raise row
        if sum(map(len, self.fields.parts_of(row))) > max_length:
            raise RowError(f"longer than {max_length:,} characters")
        if self.required and as_text(find(row, self.required)) is None:
            raise RowError(f"this --format needs a {self.required!r}")
        return row

    def _report(self) -> None:
        """Prints the pending messages, and fails early if the command seems to be wrong."""
        if self.is_part:
            return
        while self.complaints:
            tqdm.write(self.complaints.pop(0), file=sys.stderr)
        if self.good + self.bad >= PATIENCE:
            self._raise_if_unusable(too_many_bad=not self.good)

    def _raise_if_unusable(self, too_many_bad: bool) -> None:
        if too_many_bad:
            raise InputError(f"Most records of {self.source} are bad: see above.")
        if self.good and not self.titled:
            raise InputError(f"No record has the --title-field {self.fields.title!r}.")

"""Converts labelled files to `.spacy` corpora: read, clean, write and report."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from spacy_zh_attn_ner.corpus.cleaning import clean
from spacy_zh_attn_ner.corpus.counting import check_origin
from spacy_zh_attn_ner.corpus.docbin import is_docbin
from spacy_zh_attn_ner.corpus.ends import Ends, settle_ends
from spacy_zh_attn_ner.corpus.hints import WrongFormatError, with_hint
from spacy_zh_attn_ner.corpus.limits import within_limits
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.writing import write
from spacy_zh_attn_ner.files.output import holds
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, InputError

_TOLERATED_MISPLACED_SPANS = 4


def convert(
    source: Path,
    target: Path,
    format: str,
    *,
    encoding: str | None = None,
    ends: str = Ends.AUTO,
    flat: bool = False,
    strict: bool = False,
) -> Report:
    """Write `source` to `target` as a DocBin, or raise `CorpusError` and write nothing."""
    try:
        _check_target(target, [source])
        records, report = read_clean(Source(source, encoding), format, ends=ends, flat=flat)
        if strict and (report.repaired or report.dropped):
            raise CorpusError(f"--strict allows no repair or loss.\n{report.problems()}")
        _check_target(target, (path for paths in report.encodings.values() for path in paths))
        write(records, target)
    except InputError as error:
        raise CorpusError(str(error)) from error
    except OSError as error:
        raise CorpusError(f"Cannot convert {source} to {target}: {error}") from error
    return report


def read_clean(
    source: Source,
    format: str,
    *,
    ends: str = Ends.AUTO,
    flat: bool = False,
    cut_labels_at: str | None = None,
) -> tuple[Spool, Report]:
    """Reads and cleans the records of `source`, ready to write.

    `flat` drops the entities inside others.
    `cut_labels_at="-"` turns the label Person-Name into Person.
    """
    read = READERS.get(format.lower())
    if read is None:
        raise CorpusError(f"There is no format {format!r}. Choose from {', '.join(READERS)}.")
    if (ends := ends.lower()) not in Ends:
        raise CorpusError(f"ends cannot be {ends!r}. Choose from {', '.join(Ends)}.")
    report = Report()
    with with_hint(source, format.lower()):
        found = check_origin(within_limits(read(source, report)), report)
        found = settle_ends(found, Ends(ends), report)
        if cut_labels_at:
            found = (_cut_labels(record, cut_labels_at) for record in found)
        records = clean(found, report, flat)
        if report.dropped_texts > len(records):
            raise WrongFormatError(
                f"Most of {source.path} cannot be read as {format}.{report.fields_seen()}\n"
                f"{report.problems()}"
            )
    if not records:
        raise CorpusError(f"{source.path} holds no text.")
    if report.misplaced_spans > max(_TOLERATED_MISPLACED_SPANS, report.contents.entities.total()):
        raise CorpusError(
            f"Most spans of {source.path} do not fit their text. Offsets must count characters "
            f"from 0.{report.fields_seen()}\n{report.problems()}"
        )
    return records, report


def _check_target(target: Path, inputs: Iterable[Path]) -> None:
    if not target.exists():
        return
    # Only some files of a folder are read, so the corpus may lie beside them.
    if any(holds(path, target) for path in inputs if not path.is_dir()):
        raise CorpusError(f"{target} is an input. Name another output.")
    if not target.is_file() or (target.stat().st_size and not is_docbin(target)):
        raise CorpusError(
            f"{target} exists and is not a .spacy corpus (a DocBin), so it is not replaced. "
            "Name another output."
        )


def _cut_labels(record: Record, separator: str) -> Record:
    mentions = record.mentions and [
        replace(mention, label=mention.label and mention.label.partition(separator)[0])
        for mention in record.mentions
    ]
    return replace(record, mentions=mentions)

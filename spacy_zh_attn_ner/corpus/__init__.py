"""Converts labelled files to `.spacy` corpora: read, clean, write and report."""

from dataclasses import replace
from pathlib import Path

from spacy_zh_attn_ner.corpus.cleaning import clean
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.writing import write
from spacy_zh_attn_ner.files.source import Source
from spacy_zh_attn_ner.util.errors import CorpusError, InputError


def convert(
    source: Path, target: Path, format: str, *, encoding: str | None = None, strict: bool = False
) -> Report:
    """Write `source` to `target` as a DocBin, or raise `CorpusError` and write nothing."""
    try:
        records, report = read_clean(Source(source, encoding), format)
        inputs = (path for paths in report.encodings.values() for path in paths)
        if target.exists() and (any(map(target.samefile, inputs)) or not target.is_file()):
            raise CorpusError(f"{target} is the input or is not a file. Name another output.")
        if strict and (report.repaired or report.dropped):
            raise CorpusError(f"--strict allows no repair or loss.\n{report.problems()}")
        write(records, target)
    except InputError as error:
        raise CorpusError(str(error)) from error
    except OSError as error:
        raise CorpusError(f"Cannot convert {source} to {target}: {error}") from error
    return report


def read_clean(
    source: Source, format: str, *, cut_labels_at: str | None = None
) -> tuple[Spool, Report]:
    """Reads and cleans the records of `source`, ready to write.

    `cut_labels_at="-"` turns the label Person-Name into Person.
    """
    read = READERS.get(format.lower())
    if read is None:
        raise CorpusError(f"There is no format {format!r}. Choose from {', '.join(READERS)}.")
    report = Report()
    found = read(source, report)
    if cut_labels_at:
        found = (_cut_labels(record, cut_labels_at) for record in found)
    records = clean(found, report)
    if report.dropped_texts > len(records):
        raise CorpusError(f"Most of {source.path} cannot be read as {format}.\n{report.problems()}")
    if not records:
        raise CorpusError(f"{source.path} holds no text.")
    return records, report


def _cut_labels(record: Record, separator: str) -> Record:
    mentions = record.mentions and [
        replace(mention, label=mention.label and mention.label.partition(separator)[0])
        for mention in record.mentions
    ]
    return replace(record, mentions=mentions)

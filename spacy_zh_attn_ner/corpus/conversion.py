"""One conversion from start to end, and when to refuse it."""

from pathlib import Path

from spacy_zh_attn_ner.corpus.cleaning import clean
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.report import CorpusError, Report
from spacy_zh_attn_ner.corpus.source import Source
from spacy_zh_attn_ner.corpus.writing import write


def convert(
    source: Path, target: Path, format: str, *, encoding: str | None = None, strict: bool = False
) -> Report:
    """Write `source` to `target` as a DocBin, or raise `CorpusError` and write nothing."""
    read = READERS.get(format.lower())
    if read is None:
        raise CorpusError(f"There is no format {format!r}. Choose from {', '.join(READERS)}.")
    report = Report()
    try:
        if target.exists() and (target.samefile(source) or not target.is_file()):
            raise CorpusError(f"{target} is the input or is not a file. Name another output.")
        records = clean(list(read(Source(source, encoding), report)), report)
        if report.dropped_texts > len(records):
            raise CorpusError(f"Most of {source} cannot be read as {format}.\n{report.problems()}")
        if not records:
            raise CorpusError(f"{source} holds no text.")
        if strict and (report.repaired or report.dropped):
            raise CorpusError(f"--strict allows no repair or loss.\n{report.problems()}")
        write(records, target)
    except OSError as error:
        raise CorpusError(f"Cannot convert {source} to {target}: {error}") from error
    report.count(records)
    return report

"""Reads brat standoff: each text in a .txt file, with its annotations in an .ann beside it."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.standoff import read_annotations
from spacy_zh_attn_ner.files.folders import identity
from spacy_zh_attn_ner.files.source import Location, Source
from spacy_zh_attn_ner.util.errors import CorpusError, excerpt


def read(source: Source, report: Report) -> Iterator[Record]:
    for files in _documents(source):
        if ".txt" not in files:
            report.drop_text(
                ".ann without a .txt", Location(files[".ann"], 1), "its spans are lost"
            )
            continue
        text_file, location = source._replace(path=files[".txt"]), Location(files[".txt"], 1)
        text = text_file.text(report.encodings)
        if not text.strip():
            report.drop_text("empty .txt", location, excerpt(text))
        elif ".ann" not in files:
            yield Record(location, text, None)
        else:
            mentions = read_annotations(source._replace(path=files[".ann"]), text, report)
            if mentions is None:
                continue
            with text_file.open() as file:
                if file.read(len(BOM_UTF8)) == BOM_UTF8:
                    mentions = _without_bom(mentions, text)
            yield Record(location, text, mentions)


def _documents(source: Source) -> list[dict[str, Path]]:
    """Each document's files, by suffix."""
    documents: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in source.files():
        if path.suffix.lower() in (".txt", ".ann"):
            documents[path.with_suffix("")][path.suffix.lower()] = path
    if not documents:
        raise CorpusError(f"{source.path} is not a .txt or .ann file, nor a folder with any.")
    if source.members is not None:
        return list(documents.values())
    # Two annotators may share a text, so a document is a link only if all its files are.
    keys = (frozenset(map(identity, files.values())) for files in documents.values())
    return list(dict(zip(keys, documents.values(), strict=True)).values())


def _without_bom(mentions: list[Annotation], text: str) -> list[Annotation]:
    """Shifts the offsets back by one, if they then match the text better.

    They count a BOM that was there while annotating, but not one added since.
    """

    def matches(candidates: list[Annotation]) -> int:
        return sum(text[each.start : each.end] == each.quote for each in candidates)

    shifted = [replace(each, start=max(each.start - 1, 0), end=each.end - 1) for each in mentions]
    return max(mentions, shifted, key=matches)

from collections.abc import Iterator
from pathlib import Path

import typer

from spacy_zh_attn_ner.cli.errors import fail, reporting
from spacy_zh_attn_ner.cli.project.table import CorpusEntry, converted_path, look_up
from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.corpus.archives import find_member, read_members
from spacy_zh_attn_ner.corpus.conversion import read_clean
from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.source import Source
from spacy_zh_attn_ner.corpus.splitting import Splits
from spacy_zh_attn_ner.corpus.writing import write


def convert(corpus: str) -> None:
    """Convert each split of the corpus to corpus/CORPUS/SPLIT.spacy."""
    with reporting(CorpusError, OSError):
        for split, records in read_splits(look_up(corpus), Path("assets", corpus)).items():
            write(records, converted_path(corpus, split))
            typer.echo(f"Wrote {converted_path(corpus, split)}: {_size(records)}")


def read_splits(entry: CorpusEntry, folder: Path) -> Splits:
    """All of them before any is written, so that a bad file leaves no mix of old and new."""
    splits: Splits = {}
    for split, source in _sources(entry, folder):
        splits[split], report = read_clean(source, entry.format, cut_labels_at=entry.cut_labels_at)
        typer.echo(report)
    if entry.hold_out:
        splits |= entry.hold_out(splits["train"])
    if empty := [split for split, records in splits.items() if not records]:
        fail(f"{folder} is too small for its hold_out: no text is left for {' or '.join(empty)}.")
    return splits


def _sources(entry: CorpusEntry, folder: Path) -> Iterator[tuple[str, Source]]:
    if entry.archive is None:
        return ((split, Source(folder / name)) for split, name in entry.files.items())
    archive = folder / entry.archive
    members = read_members(archive, archive.read_bytes())
    return (
        (split, Source(find_member(archive, members, name), members=members))
        for split, name in entry.files.items()
    )


def _size(records: list[Record]) -> str:
    characters = sum(len(record.text) for record in records)
    entities = sum(bool(mention.label) for record in records for mention in record.mentions or ())
    return f"{len(records):,} texts, {characters:,} characters, {entities:,} entities"

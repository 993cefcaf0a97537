from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import typer

from spacy_zh_attn_ner.cli.errors import fail, reporting
from spacy_zh_attn_ner.cli.project.table import (
    CorpusEntry,
    Mix,
    converted_path,
    look_up,
    look_up_part,
)
from spacy_zh_attn_ner.corpus import CorpusError
from spacy_zh_attn_ner.corpus.archives import find_member, read_members
from spacy_zh_attn_ner.corpus.conversion import read_clean
from spacy_zh_attn_ner.corpus.mixing import assume_sentiment, without_labels
from spacy_zh_attn_ner.corpus.source import Source
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.writing import write

Splits = dict[str, Spool]


def convert(corpus: str) -> None:
    """Convert each split of the corpus to corpus/CORPUS/SPLIT.spacy."""
    with reporting(CorpusError, OSError):
        entry, folder = look_up(corpus), Path("assets", corpus)
        splits = _read_mix(entry) if isinstance(entry, Mix) else read_splits(entry, folder)
        for split, records in splits.items():
            write(records, converted_path(corpus, split))
            typer.echo(f"Wrote {converted_path(corpus, split)}: {_size(records)}")


def read_splits(entry: CorpusEntry, folder: Path) -> Splits:
    """All of them before any is written, so that a bad file leaves no mix of old and new."""
    splits: Splits = {}
    for split, source in _sources(entry, folder):
        splits[split], report = read_clean(source, entry.format, cut_labels_at=entry.cut_labels_at)
        typer.echo(report)
    if entry.hold_out:
        held: Splits = {split: Spool() for split in ("train", "dev", "test") if split not in splits}
        held["train"], whole = Spool(), splits["train"]
        for split, record in entry.hold_out(whole):
            held.setdefault(split, Spool()).append(record)
        if repeats := len(whole) - sum(map(len, held.values())):
            typer.echo(f"Left out repeated texts: {repeats:,}")
        splits |= held
    if empty := [split for split, records in splits.items() if not records]:
        fail(f"{folder} is too small for its hold_out: no text is left for {' or '.join(empty)}.")
    return splits


def _read_mix(mix: Mix) -> Splits:
    splits: Splits = defaultdict(Spool)
    for part in mix.parts:
        for split, records in read_splits(look_up_part(part), Path("assets", part.corpus)).items():
            for record in assume_sentiment(records, part.assume if split == "train" else {}):
                splits[split].append(record if part.labels else without_labels(record))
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


def _size(records: Spool) -> str:
    characters = entities = 0
    for record in records:
        characters += len(record.text)
        entities += sum(bool(mention.label) for mention in record.mentions or ())
    return f"{len(records):,} texts, {characters:,} characters, {entities:,} entities"

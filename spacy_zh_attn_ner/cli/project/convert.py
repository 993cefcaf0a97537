"""The workflow's `convert` step, which reads, splits and writes a corpus."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, compress
from pathlib import Path
from typing import Any

import typer

from spacy_zh_attn_ner.cli.errors import fail, report_errors
from spacy_zh_attn_ner.cli.project.discovery import find_splits, matching_files
from spacy_zh_attn_ner.cli.project.table import (
    SPLITS,
    CorpusEntry,
    Mix,
    converted_folder,
    look_up,
    look_up_part,
)
from spacy_zh_attn_ner.cli.training import Extend, LabelMap, parse_label_map
from spacy_zh_attn_ner.corpus import read_clean
from spacy_zh_attn_ner.corpus.mixing import (
    assume_sentiment,
    labels_in,
    marking_only,
    rename_labels,
    without_labels,
)
from spacy_zh_attn_ner.corpus.readers import READERS
from spacy_zh_attn_ner.corpus.splitting import Assigned, shuffle
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.corpus.unwrapping import unwrap
from spacy_zh_attn_ner.corpus.writing import write
from spacy_zh_attn_ner.files.archives import find_member, read_members
from spacy_zh_attn_ner.files.output import atomic_write
from spacy_zh_attn_ner.files.source import Source

type Splits = dict[str, Spool]

# The share of a user's training texts that becomes each split that they did not supply.
HELD_SHARE = 0.1


def convert(
    corpus: str,
    format: str = "auto",
    source: Path | None = None,
    ends: str = "auto",
    encoding: str = "auto",
    extend: Extend = "",
    label_map: LabelMap = "",
) -> None:
    """Convert each split of the corpus, or of the files in SOURCE, to corpus/CORPUS/SPLIT.spacy."""
    names = parse_label_map(label_map)
    if source and format == "auto":
        fail(f"Name the format of {source} with --format: one of {', '.join(READERS)}.")
    with report_errors():
        entry = CorpusEntry(format) if source else look_up(corpus, format)
        if isinstance(entry, Mix):
            splits = _read_mix(entry)
        else:
            given = {"ends": ends, "encoding": encoding}.items()
            asked: Any = {key: value for key, value in given if value != "auto"}
            splits = read_splits(replace(entry, **asked), source or Path("assets", corpus))
        if names:
            splits = _rename_labels(splits, names)
        if extend:
            splits = _marking_own_labels(splits)
        _write_splits(splits, converted_folder(corpus))
        _report_overlap(splits)


def _rename_labels(splits: Splits, names: dict[str, str]) -> Splits:
    labels = labels_in(chain(*splits.values()))
    if absent := sorted(names.keys() - labels):
        own = ", ".join(sorted(labels)) or "none"
        fail(f"The label map names {absent[0]}, which the corpus lacks. Its labels are: {own}.")
    return {split: Spool(rename_labels(records, names)) for split, records in splits.items()}


def _marking_own_labels(splits: Splits) -> Splits:
    """Notes the labels that occur, so that no other is taught as absent or scored as wrong."""
    labels = labels_in(chain(*splits.values()))
    return {split: Spool(marking_only(records, labels)) for split, records in splits.items()}


def _write_splits(splits: Splits, folder: Path) -> None:
    """Writes every split before it replaces any, so that old and new ones do not mix."""
    with ExitStack() as drafts:
        for split, records in splits.items():
            write(records, drafts.enter_context(atomic_write(target := folder / f"{split}.spacy")))
            typer.echo(f"Wrote {target}: {_size(records)}")
    for split in SPLITS:
        if split not in splits and (old := folder / f"{split}.spacy").exists():
            old.unlink()
            typer.echo(f"Removed {old}: the corpus no longer has that split")


def read_splits(entry: CorpusEntry, folder: Path) -> Splits:
    """Reads and cleans every split, so that a bad file is met before any is written."""
    splits: Splits = {}
    for split, source in _sources(entry, folder):
        records, report = read_clean(
            source._replace(encoding=None if entry.encoding == "auto" else entry.encoding),
            entry.format,
            ends=entry.ends,
            flat=entry.flat,
            cut_labels_at=entry.cut_labels_at,
        )
        records = Spool(map(unwrap, records)) if entry.unwrap else records
        splits[split] = splits[split].extend(records) if split in splits else records
        typer.echo(report)
    if entry.hold_out:
        splits |= _hold_out(splits, entry.hold_out)
    elif not entry.files and len(splits) < len(SPLITS):
        dev, test = (0 if split in splits else HELD_SHARE for split in ("dev", "test"))
        splits |= _hold_out(splits, partial(shuffle, seed=0, dev=dev, test=test))
    if empty := [split for split, records in splits.items() if not records]:
        fail(f"{folder} is too small to split: no text is left for {' or '.join(empty)}.")
    return splits


def _hold_out(splits: Splits, assign: Callable[[Spool], Assigned]) -> Splits:
    held_out = {split: Spool() for split in SPLITS if split == "train" or split not in splits}
    for split, record in assign(splits["train"]):
        held_out.setdefault(split, Spool()).append(record)
    if repeats := len(splits["train"]) - sum(map(len, held_out.values())):
        typer.echo(f"Left out repeated texts: {repeats:,}")
    return held_out


def _read_mix(mix: Mix) -> Splits:
    """Joins the parts. Each says nothing of the labels that only others have."""
    read = [read_splits(look_up_part(part), Path("assets", part.corpus)) for part in mix.parts]
    labels = [labels_in(chain(*own.values())) for own in read]
    all_labels = set[str]().union(*compress(labels, (part.labels for part in mix.parts)))
    splits: Splits = defaultdict(Spool)
    for part, own_splits, own_labels in zip(mix.parts, read, labels, strict=True):
        for split, records in own_splits.items():
            before = len(splits[split])
            for _ in range(part.repeat if split == "train" else 1):
                taught = assume_sentiment(records, part.assume if split == "train" else {})
                if not part.labels:
                    taught = without_labels(taught)
                elif own_labels and own_labels < all_labels:
                    taught = marking_only(taught, own_labels)
                splits[split].extend(taught)
            if split == "train" and len(splits[split]) == before:
                fail(f"'{part.corpus}' has no sentiment, so with labels: false it teaches nothing.")
    return splits


def _sources(entry: CorpusEntry, folder: Path) -> Iterator[tuple[str, Source]]:
    if not entry.files:
        return ((split, Source(path)) for split, path in find_splits(folder, entry.format))
    if entry.archive is None:
        return (
            (split, Source(path))
            for split, name in entry.files.items()
            for path in matching_files(folder, name)
        )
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


def _report_overlap(splits: Splits) -> None:
    """Prints how many texts each pair of splits has in common."""
    hashes = {split: [hash(record.text) for record in records] for split, records in splits.items()}
    for first, second in combinations(sorted(hashes, key=lambda split: split != "train"), 2):
        if count := sum(map(set(hashes[first]).__contains__, hashes[second])):
            typer.echo(
                f"Texts of {second} that are also in {first}, and flatter its scores: {count:,}"
            )

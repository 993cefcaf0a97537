"""Finds the records that share a text, holding only a few numbers in memory for each."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from tempfile import TemporaryFile

import numpy as np

from spacy_zh_attn_ner.corpus.record import Record
from spacy_zh_attn_ner.corpus.report import Report
from spacy_zh_attn_ner.corpus.spool import Spool
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.errors import excerpt


def by_text(records: Iterable[Record]) -> Iterator[list[Record]]:
    """The records of each text, in the order in which the texts first appear."""
    hashes, positions = array("q"), array("q")
    with TemporaryFile() as file:

        def load(index: int) -> Record:
            file.seek(positions[index])
            return pickle.load(file)

        for record in records:
            hashes.append(hash(record.text))
            positions.append(file.tell())
            pickle.dump(record, file)
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        order = np.argsort(firsts[groups], kind="stable")
        yield from (list(group) for _, group in groupby(map(load, order), attrgetter("text")))


def report_conflicts(records: Spool, report: Report) -> None:
    """Lists the texts that are repeated with other entities than they first had."""
    keys = np.fromiter(map(_keys, records), np.dtype((np.int64, 2)), len(records))
    keys = np.unique(keys[keys[:, 1] != 0], axis=0)[:, 0]
    if not (conflicting := set(keys[1:][keys[1:] == keys[:-1]].tolist())):
        return
    firsts: dict[int, tuple[Location, int]] = {}
    for record in records:
        text_key, entities_key = _keys(record)
        if entities_key and text_key in conflicting:
            location, first_key = firsts.setdefault(text_key, (record.location, entities_key))
            if entities_key != first_key:
                detail = f"{excerpt(record.text)}, first at {location}"
                report.doubtful.add("repeated text, labelled differently", record.location, detail)


def _keys(record: Record) -> tuple[int, int]:
    """The hashes of the text and of its entities. The second is 0 if the text is unlabelled."""
    if record.mentions is None:
        return hash(record.text), 0
    entities = frozenset((m.start, m.end, m.label, m.sentiment) for m in record.mentions)
    return hash(record.text), hash(entities)

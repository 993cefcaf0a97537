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


class Repeats:
    """Finds the texts that are repeated with other entities than they first had."""

    def __init__(self) -> None:
        self._hashes = array("q")

    def add(self, record: Record) -> Record:
        if record.mentions is not None:
            self._hashes.extend(_hashes(record))
        return record

    def report(self, records: Iterable[Record], report: Report) -> None:
        """Lists the conflicts. If there are any, it reads the same records again to find them."""
        texts = np.unique(np.reshape(self._hashes, (-1, 2)), axis=0)[:, 0]
        if not (conflicting := set(texts[1:][texts[1:] == texts[:-1]].tolist())):
            return
        firsts: dict[int, tuple[Location, int]] = {}
        for record in records:
            if record.mentions is not None and hash(record.text) in conflicting:
                text, entities = _hashes(record)
                location, first_entities = firsts.setdefault(text, (record.location, entities))
                if entities != first_entities:
                    cause = "repeated text, labelled differently"
                    detail = f"{excerpt(record.text)}, first at {location}"
                    report.doubtful.add(cause, record.location, detail)


def _hashes(record: Record) -> tuple[int, int]:
    entities = frozenset((m.start, m.end, m.label, m.sentiment) for m in record.mentions or ())
    return hash(record.text), hash(entities)

"""The text and names of the openly licensed sources, which project.yml lists in assets/open/."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from written import UNLABELLED, read_list

from spacy_zh_attn_ner.doc.boundaries import sentences
from spacy_zh_attn_ner.util.batching import batch_by_size

FOLDER = Path("assets/open")
# Long texts are cut into passages of about this many characters.
PASSAGE = 120


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig")


def _json_field(name: str) -> Callable[[Path], Iterator[str]]:
    return lambda path: (json.loads(line)[name] for line in _read(path).split("\n") if line)


def _columns(column: int) -> Callable[[Path], Iterator[str]]:
    def read(path: Path) -> Iterator[str]:
        for block in _read(path).split("\n\n"):
            rows = [row.split() for row in block.splitlines() if row and not row.startswith("# ")]
            yield "".join(row[column] for row in rows)

    return read


def _paragraphs(path: Path) -> Iterator[str]:
    return (
        p["context"] for article in json.loads(_read(path))["data"] for p in article["paragraphs"]
    )


def _messages(path: Path) -> Iterator[str]:
    return (turn["message"] for talk in json.loads(_read(path)) for turn in talk["messages"])


def _reviews(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from (row["reviewbody"].replace("\\n", "\n") for row in csv.DictReader(file))


def _translations(path: Path) -> Iterator[str]:
    return (line.split("\t")[1] for line in read_list(path))


#: Each source's reader, and the most characters to take. Encyclopedias would crowd out the rest.
SOURCES = {
    "fewfc": (_json_field("content"), 600_000),
    "aishell": (_columns(0), 230_000),
    "ntrex": (read_list, 100_000),
    "asap": (_reviews, 120_000),
    "kdconv": (_messages, 250_000),
    "tatoeba": (_translations, 150_000),
    "multiconer": (_columns(0), 20_000),
    "cmrc2018": (_paragraphs, 450_000),
    "drcd": (_paragraphs, 250_000),
    "wikipedia": (_json_field("text"), 200_000),
}


#: They hold common nouns too. With labels of their own, the model learns how far to trust them.
NAME_LISTS = {"PLACE": "THUOCL_diming.txt", "FIGURE": "THUOCL_lishimingren.txt"}


def name_lists() -> dict[str, list[str]]:
    """The names of each label. In the files, each is followed by its frequency."""
    return {
        label: [line.split()[0] for line in read_list(FOLDER / "thuocl" / name) if line.strip()]
        for label, name in NAME_LISTS.items()
    }


def raw_texts(rng: Random) -> Iterator[str]:
    for name, (read, room) in SOURCES.items():
        texts = (text for path in sorted((FOLDER / name).iterdir()) for text in read(path))
        passages = list(dict.fromkeys(each for text in texts for each in _passages(text)))
        rng.shuffle(passages)
        yield from next(batch_by_size(passages, len, len(passages), room))
    for path in sorted(UNLABELLED.glob("*.txt")):
        yield from read_list(path)


def _passages(text: str) -> Iterator[str]:
    for line in text.splitlines():
        pieces = (line[start:end] for start, end in sentences(line))
        yield from filter(str.strip, map("".join, batch_by_size(pieces, len, PASSAGE, PASSAGE)))

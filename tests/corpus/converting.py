"""Converts a file's content and reads the result back, as a user would."""

import json
import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus import convert
from spacy_zh_attn_ner.corpus.report import Report

ROOT = Path(__file__).parents[2]
CORPORA = Path(os.environ.get("ZH_NER_CORPORA", ROOT / "assets"))


@dataclass
class Converted:
    docs: list[Doc]
    report: Report

    @property
    def texts(self):
        return [doc.text for doc in self.docs]

    @property
    def entities(self):
        return [(ent.text, ent.label_) for doc in self.docs for ent in doc.ents]

    @property
    def offsets(self):
        return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in self.docs]

    @property
    def iob(self):
        """A letter a token, with "-" for missing."""
        return ["".join(token.ent_iob_ or "-" for token in doc) for doc in self.docs]

    @property
    def problems(self):
        return len(self.report.repaired), len(self.report.dropped)


def load(path):
    return list(DocBin().from_disk(path).get_docs(Vocab()))


def converted(content, format="conll", **options):
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in.txt"), Path(folder, "out.spacy")
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        report = convert(source, target, format, **options)
        return Converted(load(target), report)


def from_folder(files, entry=".", **options):
    """Converts brat files, given by their paths in a folder."""
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, "in", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        report = convert(Path(folder, "in", entry), Path(folder, "out.spacy"), "brat", **options)
        return Converted(load(Path(folder, "out.spacy")), report)


def from_rows(*rows, **options):
    return converted("\n".join(map(json.dumps, rows)), "jsonl", **options)


def row(text, *spans):
    keys = ("start", "end", "label", "text", "sentiment")
    return {"text": text, "spans": [dict(zip(keys, span, strict=False)) for span in spans]}


def tagged(tokens, tags):
    return "".join(f"{token} {tag}\n" for token, tag in zip(tokens, tags.split(), strict=True))


def random_spans(rng, length):
    """Disjoint spans, which often touch."""
    cuts = sorted({0, length, *(rng.randrange(length) for _ in range(length // 2))})
    labels = ["LOC", "MISC", "O", "S", "E-MAIL", "PER.NAM", "work_of_art", "地点"]
    return [(start, end, rng.choice(labels)) for start, end in pairwise(cuts) if rng.random() < 0.6]

"""Clean records to a `.spacy` file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_zh_attn_ner.attributes import CORPUS_FORMAT, CORPUS_FORMAT_KEY, set_value
from spacy_zh_attn_ner.corpus.record import Mention, Record
from spacy_zh_attn_ner.tokenizer import CharTokenizer


def write(records: list[Record], target: Path) -> None:
    tokenizer = CharTokenizer(Vocab())
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=True)
    for record in records:
        doc = tokenizer(record.text)
        doc.user_data[CORPUS_FORMAT_KEY] = CORPUS_FORMAT
        if record.mentions is not None:
            _annotate(doc, record.mentions, len(record.text))
        docs.add(doc)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename within one folder is atomic: the file appears whole or not at all.
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        docs.to_disk(draft)
        draft.replace(target)


def _annotate(doc: Doc, mentions: list[Mention], length: int) -> None:
    unknown = numpy.zeros(length, dtype=bool)
    entities = []
    for mention in mentions:
        if mention.label is None:
            unknown[mention.start : mention.end] = True
            continue
        entity = doc.char_span(mention.start, mention.end, mention.label)
        assert entity is not None, "a trimmed span always falls on character tokens"
        entities.append(entity)
        if mention.sentiment:
            set_value("sentiment", entity, mention.sentiment)
    starts = doc.to_array("IDX").astype(int)
    missing = [doc[i : i + 1] for i in numpy.flatnonzero(unknown[starts]).tolist()]
    doc.set_ents([], missing=missing, default="outside")
    doc.set_ents(entities, default="unmodified")

"""Clean records to a `.spacy` file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy
import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_zh_attn_ner.attributes import CORPUS_FORMAT, CORPUS_FORMAT_KEY, set_value
from spacy_zh_attn_ner.corpus.record import Mention, Record
from spacy_zh_attn_ner.tokenizer import CharTokenizer


def write(records: list[Record], target: Path) -> None:
    tokenizer = CharTokenizer(Vocab())
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"])
    user_data: list[bytes | None] = []
    for record in records:
        doc = tokenizer(record.text)
        if record.mentions is not None:
            _annotate(doc, record.mentions, len(record.text))
        docs.add(doc)
        # Unpacking user data costs 25 times the rest of a sentence, in every epoch. So only the
        # first doc has some, and those that need it.
        data = {CORPUS_FORMAT_KEY: CORPUS_FORMAT, **doc.user_data}
        user_data.append(srsly.msgpack_dumps(data) if doc.user_data or not user_data else None)
    docs.store_user_data, docs.user_data = True, user_data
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

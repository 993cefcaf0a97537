"""The teacher's opinion of each raw text, as a corpus that a student can train on."""

import json
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.annotate.journal import Done, Journal, to_line
from spacy_zh_attn_ner.corpus.record import Annotation, Record
from spacy_zh_attn_ner.corpus.writing import write
from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.util.batching import batch_by_size

# Characters in one pass of the teacher, and so the most that a kill can cost.
BATCH_SIZE = 16_000
# The student learns the entities that the teacher finds likelier than not.
THRESHOLD = 0.5


def label(teacher: Language, texts: Sequence[str], journal: Journal, target: Path) -> None:
    """The journal stays, so that another student, or more text, costs no second labelling."""
    pending = [row["text"] for row in journal.skip_done({"text": text} for text in texts)]
    total, left = sum(map(len, texts)), sum(map(len, pending))
    with tqdm(None, "Labelling", total, initial=total - left, unit=" characters") as bar:
        for batch in batch_by_size(pending, len, BATCH_SIZE, BATCH_SIZE):
            journal.extend(_opinions(teacher, batch))
            bar.update(sum(map(len, batch)))
    write(
        (_as_record(Location(journal.path, n), line) for n, line in enumerate(journal, 1)), target
    )


def _opinions(teacher: Language, texts: Sequence[str]) -> Done:
    for text, doc in zip(texts, teacher.pipe(texts, batch_size=len(texts)), strict=True):
        ents = [(e.start_char, e.end_char, e.label_, get_value("sentiment", e)) for e in doc.ents]
        yield {"text": text}, to_line({"text": text, "ents": ents})


def _as_record(location: Location, line: bytes) -> Record:
    row = json.loads(line)
    mentions = [
        Annotation(location, a, b, name, sentiment=sentiment)
        for a, b, name, sentiment in row["ents"]
    ]
    return Record(location, row["text"], mentions)

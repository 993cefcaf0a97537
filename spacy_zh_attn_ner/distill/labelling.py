"""Has the teacher label the raw texts, and writes them as a corpus for the student."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from spacy.language import Language
from tqdm import tqdm

from spacy_zh_attn_ner.annotate.fields import to_line
from spacy_zh_attn_ner.annotate.journal import Done, Journal
from spacy_zh_attn_ner.annotate.loading import recognizers_of
from spacy_zh_attn_ner.corpus.record import NO_ENTITY, Annotation, Record
from spacy_zh_attn_ner.corpus.writing import write
from spacy_zh_attn_ner.distill.nouns import sample_nouns
from spacy_zh_attn_ner.doc.extensions import get_value
from spacy_zh_attn_ner.doc.nesting import all_spans
from spacy_zh_attn_ner.files.source import Location
from spacy_zh_attn_ner.model.sentiment import argmax
from spacy_zh_attn_ner.model.shim import LazyShim
from spacy_zh_attn_ner.pipeline.recognizer import Recognizer
from spacy_zh_attn_ner.util.batching import batch_by_size

# Characters in one pass of the teacher, and so the most that a kill can cost.
BATCH_SIZE = 32_000
# The student learns the entities that the teacher finds likelier than not.
THRESHOLD = 0.5


class Labeller:
    """A teacher that is set up to label as the student will predict, and as fast as it can.

    with_nouns: whether common nouns get a sentiment too
    """

    def __init__(self, teacher: Language, student: Recognizer, with_nouns: bool) -> None:
        self.teacher, self.with_nouns = teacher, with_nouns
        self.recognizer = recognizers_of(teacher)[-1]
        self.value_labels = student.value_labels
        self.recognizer.entity_patterns = student.entity_patterns
        self.recognizer.split_latin_words = student.split_latin_words
        speed_up(teacher)

    @property
    def settings(self) -> bytes:
        """What the labels depend on, beside the teacher's files."""
        patterns = [pattern.pattern for pattern in self.recognizer.entity_patterns]
        return repr((self.with_nouns, patterns, self.recognizer.split_latin_words)).encode()

    def label(self, texts: Sequence[str], journal: Journal, target: Path) -> None:
        """Writes the corpus. The journal stays, so that no text is ever labelled twice."""
        pending = [row["text"] for row in journal.skip_done({"text": text} for text in texts)]
        total, left = sum(map(len, texts)), sum(map(len, pending))
        with tqdm(None, "Labelling", total, initial=total - left, unit=" characters") as bar:
            for batch in batch_by_size(pending, len, BATCH_SIZE, BATCH_SIZE):
                journal.extend(self._label_batch(batch))
                bar.update(sum(map(len, batch)))
        lines = ((Location(journal.path, n), line) for n, line in enumerate(journal, 1))
        is_nested = self.recognizer.scheme.is_nested
        write((_as_record(*each, self.value_labels, is_nested) for each in lines), target)

    def _label_batch(self, texts: Sequence[str]) -> Done:
        """Steps through the pipeline, so that one pass of the transformer serves the nouns too."""
        names, recognizer = self.teacher.pipe_names, self.recognizer
        at = names.index(recognizer.name)
        docs = list(self.teacher.pipe(texts, batch_size=len(texts), disable=names[at:]))
        recognizer.set_annotations(docs, scores := recognizer.predict(docs))
        pairs = zip(texts, docs, strict=True)
        spans = [sample_nouns(text, doc) if self.with_nouns else [] for text, doc in pairs]
        nouns = recognizer.classify_scored_spans(scores, spans)
        docs = list(self.teacher.pipe(docs, disable=names[: at + 1]))
        for text, doc, own in zip(texts, docs, nouns, strict=True):
            rows = [(*span, NO_ENTITY, probabilities) for span, probabilities in own.items()]
            for ent in all_spans(doc):
                probabilities = get_value("sentiment_scores", ent)
                rows.append((ent.start_char, ent.end_char, ent.label_, probabilities))
            yield {"text": text}, to_line({"text": text, "spans": rows})


def speed_up(nlp: Language) -> None:
    """Runs the pipeline's transformer in bfloat16, where the hardware computes in it."""
    for _, pipe in nlp.pipeline:
        for node in pipe.model.walk() if hasattr(pipe, "model") else ():
            for shim in node.shims:
                if isinstance(shim, LazyShim):
                    shim.trade_precision_for_speed()


def _as_record(
    location: Location, line: bytes, value_labels: Collection[str], is_nested: bool
) -> Record:
    row, mentions = json.loads(line), []
    for start, end, label, probabilities in row["spans"]:
        soft = {} if label in value_labels else probabilities or {}
        sentiment = argmax(soft) if soft else None
        mentions.append(Annotation(location, start, end, label, None, sentiment, (*soft.items(),)))
    return Record(location, row["text"], mentions, is_nested=is_nested)

"""Reads `.spacy` files for training. spaCy's own reader loses sentiment where it splits a doc."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from spacy.errors import Errors
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus.docbin import read_docs
from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS
from spacy_zh_attn_ner.doc.extensions import store, stored_values

_ENDINGS = SENTENCE_MARKS + "\n"


class SplittingCorpus(Corpus):
    """Cuts a doc that is over `max_length` into runs of sentences, and drops none."""

    def read_docbin(self, vocab: Vocab, locs: Iterable[str | Path]) -> Iterator[Doc]:
        docs = (doc for path in locs for doc in read_docs(Path(path), vocab) if len(doc))
        return islice(docs, self.limit or None)

    def make_examples(self, nlp: Language, reference_docs: Iterable[Doc]) -> Iterator[Example]:
        for doc in reference_docs:
            for part in _cut(doc, _packed_starts(doc, self.max_length)):
                yield self._make_example(nlp, part, False)

    def make_examples_gold_preproc(
        self, nlp: Language, reference_docs: Iterable[Doc]
    ) -> Iterator[Example]:
        for doc in reference_docs:
            starts = _sentence_starts(doc) if doc.has_annotation("SENT_START") else []
            for part in _cut(doc, starts):
                yield self._make_example(nlp, part, True)


def _sentence_starts(doc: Doc) -> list[int]:
    """Those after the first, but for any inside an entity."""
    return [
        token.i
        for previous, token in pairwise(doc)
        if (token.is_sent_start or previous.text[-1] in _ENDINGS) and token.ent_iob_ != "I"
    ]


def _packed_starts(doc: Doc, max_length: int) -> list[int]:
    starts = [0]
    if 0 < max_length < len(doc):
        for start, end in pairwise([*_sentence_starts(doc), len(doc)]):
            if end - starts[-1] > max_length:
                starts.append(start)
    return starts[1:]


def _cut(doc: Doc, starts: list[int]) -> Iterator[Doc]:
    if not starts:
        yield doc
        return
    # Or each part would make the whole doc's table anew.
    columns = list(doc._get_array_attrs())
    table: dict[str, Any] = {"array_head": columns, "array": doc.to_array(columns)}
    # Only these go with a part: it takes a whole article to have core entities.
    sentiments = sorted(stored_values("sentiment", doc))
    labels = {(start, end): label for start, end, label in stored_values("sentiment_label", doc)}
    for start, end in pairwise([0, *starts, len(doc)]):
        span = doc[start:end]
        part, shift = span.as_doc(**table), span.start_char
        first, stop = (bisect_left(sentiments, (offset,)) for offset in (shift, span.end_char))
        for a, b, name in sentiments[first:stop]:
            store(part.user_data, a - shift, b - shift, labels.get((a, b), ""), sentiment=name)
        yield part


def make_corpus(
    path: Path | None,
    gold_preproc: bool = False,
    max_length: int = 0,
    limit: int = 0,
    augmenter: Callable | None = None,
) -> Callable[[Language], Iterable[Example]]:
    if path is None:
        raise ValueError(Errors.E913)
    return SplittingCorpus(
        path, gold_preproc=gold_preproc, max_length=max_length, limit=limit, augmenter=augmenter
    )

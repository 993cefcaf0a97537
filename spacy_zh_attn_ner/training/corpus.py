"""Reads `.spacy` files for training. spaCy's own reader loses sentiment where it splits a doc."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from spacy.errors import Errors
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Corpus, Example
from spacy.vocab import Vocab

from spacy_zh_attn_ner.corpus.docbin import read_docs
from spacy_zh_attn_ner.doc.boundaries import SENTENCE_MARKS
from spacy_zh_attn_ner.doc.extensions import GOLD_CORE_KEY, GOLD_LABELS_KEY, store
from spacy_zh_attn_ner.doc.gold import read_gold, set_gold
from spacy_zh_attn_ner.doc.nesting import SPANS_KEY
from spacy_zh_attn_ner.doc.tokenizer import split_characters
from spacy_zh_attn_ner.features.gazetteer import read_gazetteer
from spacy_zh_attn_ner.training.swapping import Names, swap_names
from spacy_zh_attn_ner.util.errors import require_range

# In tokens. A step of training holds about 20 KB for each, and few articles are longer.
MAX_LENGTH = 5000
_ENDINGS = SENTENCE_MARKS + "\n"

Reader = Callable[[Language], Iterable[Example]]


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
    """The tokens that start a sentence after the first, unless they lie inside an entity."""
    return [
        token.i
        for previous, token in pairwise(doc)
        if (token.is_sent_start or previous.text[-1] in _ENDINGS) and token.ent_iob_ != "I"
    ]


def _packed_starts(doc: Doc, max_length: int) -> list[int]:
    if not 0 < max_length < len(doc):
        return []
    starts = [0]
    for start, end in pairwise([*_sentence_starts(doc), len(doc)]):
        if end - starts[-1] > max_length:
            starts.append(start)
    return sorted({*starts[1:], *_forced_starts(doc, starts, max(max_length, MAX_LENGTH))})


def _forced_starts(doc: Doc, starts: list[int], limit: int) -> Iterator[int]:
    """Cuts each run that is too long although it is one sentence, outside its entities."""
    for start, end in pairwise([*starts, len(doc)]):
        for at in range(start + limit, end, limit):
            yield from islice((i for i in range(at, end) if doc[i].ent_iob_ != "I"), 1)


def _cut(doc: Doc, starts: list[int]) -> Iterator[Doc]:
    if not starts:
        yield doc
        return
    # Or each part would make the whole doc's table anew.
    columns = list(doc._get_array_attrs())
    table: dict[str, Any] = {"array_head": columns, "array": doc.to_array(columns)}
    gold = read_gold(Example(doc, doc))
    labels = {entity[:2]: entity[2] for entity in gold.all_entities}
    group = sorted((each.start, each.end, each.label) for each in doc.spans.get(SPANS_KEY, ()))
    values = {"sentiment": gold.sentiments, "soft_sentiment": gold.soft_sentiments}
    spans = sorted(gold.sentiments)
    for start, end in pairwise([0, *starts, len(doc)]):
        span = doc[start:end]
        part, shift = span.as_doc(**table), span.start_char
        if SPANS_KEY in doc.spans:
            held = group[bisect_left(group, (start,)) : bisect_left(group, (end,))]
            moved = [Span(part, a - start, b - start, label) for a, b, label in held if b <= end]
            part.spans[SPANS_KEY] = moved
        # An article says what it is about in its opening.
        keys = [GOLD_LABELS_KEY] if start else [GOLD_LABELS_KEY, GOLD_CORE_KEY]
        part.user_data.update({key: doc.user_data[key] for key in keys if key in doc.user_data})
        for a, b in spans[bisect_left(spans, (shift,)) : bisect_left(spans, (span.end_char,))]:
            own = {name: by_span[a, b] for name, by_span in values.items() if (a, b) in by_span}
            store(part.user_data, a - shift, b - shift, labels.get((a, b), ""), **own)
        yield part


def _with_names(corpus: Reader, names: Names, rate: float, nlp: Language) -> Iterator[Example]:
    for example in corpus(nlp):
        gold = read_gold(example)
        # One character is a surname or a place's short form, where no whole name would fit.
        swapped = swap_names(gold, names, rate, min_length=2) if gold.core is None else gold
        if swapped.text == gold.text:
            yield example
        else:
            # A token a character, since a word tokenizer may not cut at the new name's edges.
            reference = Doc(nlp.vocab, *split_characters(swapped.text))
            yield Example(nlp.make_doc(swapped.text), set_gold(reference, swapped))


def make_corpus(
    path: Path | None,
    gold_preproc: bool = False,
    max_length: int = MAX_LENGTH,
    limit: int = 0,
    augmenter: Callable | None = None,
    shuffle: bool = False,
    names: str | None = None,
    names_rate: float = 0.3,
) -> Reader:
    """The reader of the configs. `names` is a file of names to swap in, as for a gazetteer."""
    if path is None:
        raise ValueError(Errors.E913)
    require_range(0, 1, names_rate=names_rate)
    corpus = SplittingCorpus(
        path,
        gold_preproc=gold_preproc,
        max_length=max_length,
        limit=limit,
        augmenter=augmenter,
        shuffle=shuffle,
    )
    by_label = defaultdict(list)
    for name, label in read_gazetteer(names) or ():
        by_label[label].append(name)
    return partial(_with_names, corpus, dict(by_label), names_rate) if by_label else corpus

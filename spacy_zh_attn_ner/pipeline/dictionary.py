"""The `zh_attn_ner_dictionary` component, which marks the names on a user's list."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span

from spacy_zh_attn_ner.doc.boundaries import inside_latin_word
from spacy_zh_attn_ner.doc.extensions import CORE_KEY, LISTED_KEY, get_value, set_value
from spacy_zh_attn_ner.doc.nesting import SPANS_KEY, inner_spans
from spacy_zh_attn_ner.doc.tokenizer import texts_of
from spacy_zh_attn_ner.features.folding import ready_folding
from spacy_zh_attn_ner.features.name_matching import NameMatcher
from spacy_zh_attn_ner.features.packing import PackedTexts
from spacy_zh_attn_ner.files.names import Entry, read_names
from spacy_zh_attn_ner.files.source import Encodings, Source
from spacy_zh_attn_ner.pipeline.recognizer import MAX_BATCH_TOKENS, Recognizer
from spacy_zh_attn_ner.util.batching import batch_by_size

PATTERNS = "patterns.jsonl"
# The factories that run again when the dictionary comes after them.
_RERUN = "transformer", "zh_attn_ner", "doc_cleaner"


class Dictionary(Pipe):
    """Sets the listed names as entities, for the recognizer to keep. See docs/dictionary.md."""

    def __init__(self, nlp: Language, name: str) -> None:
        self.nlp, self.name = nlp, name
        self._names: list[Entry] = []
        self._token_patterns: list[Entry] = []
        self._token_matcher = Matcher(nlp.vocab, validate=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out the automaton, which cannot be pickled."""
        state = {key: value for key, value in vars(self).items() if key != "_name_matcher"}
        return Pipe.__new__, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    @property
    def patterns(self) -> list[dict[str, Any]]:
        return [entry._asdict() for entry in (*self._names, *self._token_patterns)]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({entry.label for entry in (*self._names, *self._token_patterns)}))

    def add_file(self, path: str | Path, encoding: str | None = None) -> None:
        """Adds the names in a text file or a workbook."""
        self.add_entries(read_names(Source(Path(path), encoding), Encodings()))

    def add_patterns(self, patterns: Iterable[dict[str, Any] | str]) -> None:
        """Adds names, or patterns as `entity_ruler` takes them."""
        if isinstance(patterns, str):
            raise TypeError("add_patterns takes a list. To read a file, use add_file.")
        self.add_entries(Entry(p) if isinstance(p, str) else Entry.of(p) for p in patterns)

    def add_entries(self, entries: Iterable[Entry]) -> None:
        vars(self).pop("_name_matcher", None)
        for entry in entries:
            if isinstance(entry.pattern, str):
                self._names.append(entry)
            else:
                self._token_matcher.add(str(len(self._token_patterns)), [entry.pattern])
                self._token_patterns.append(entry)

    def initialize(
        self, get_examples: Callable, *, nlp: Language | None = None, path: str | None = None
    ) -> None:
        if path:
            self.add_file(path)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batch_by_size(stream, len, batch_size, MAX_BATCH_TOKENS):
            matched = [(doc, own) for doc, own in zip(docs, self._match(docs), strict=True) if own]
            names = self.nlp.pipe_names
            at = names.index(self.name) if self.name in names else 0
            is_late = CORE_KEY in docs[0].user_data and any(
                isinstance(pipe, Recognizer) for _, pipe in self.nlp.pipeline[:at]
            )
            for doc, spans in matched:
                _set_matches(doc, spans, clears_predictions=is_late)
            if is_late:  # The recognizer has to see the names, to give them their sentiment.
                later = [n for n in names if self.nlp.get_pipe_meta(n).factory not in _RERUN]
                list(self.nlp.pipe((doc for doc, _ in matched), disable=[*later, *names[at:]]))
            yield from docs

    @cached_property
    def _name_matcher(self) -> NameMatcher:
        return NameMatcher([str(entry.pattern) for entry in self._names], ready_folding())

    def _match(self, docs: Sequence[Doc]) -> list[list[Span]]:
        texts = texts_of(docs)
        found = [list(self._match_tokens(*pair)) for pair in zip(docs, texts, strict=True)]
        packed = PackedTexts(texts, ready_folding())
        for index, first, stop in self._name_matcher(packed):
            start, end = int(packed.offsets[first]), int(packed.offsets[stop - 1]) + 1
            number = int(packed.text_starts.searchsorted(start, side="right")) - 1
            shift, (_, label, id_) = int(packed.text_starts[number]), self._names[index]
            if span := docs[number].char_span(start - shift, end - shift, label, span_id=id_):
                found[number].append(span)
        return found

    def _match_tokens(self, doc: Doc, text: str) -> Iterator[Span]:
        matches: Any = self._token_matcher(doc) if self._token_patterns else ()
        inside_word = inside_latin_word(text if matches else "")
        for key, start, end in matches:
            _, label, id_ = self._token_patterns[int(doc.vocab.strings[key])]
            span = Span(doc, start, end, label, span_id=id_)
            if span and not (inside_word[span.start_char] or inside_word[span.end_char]):
                yield span

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return "".join(srsly.json_dumps(each) + "\n" for each in self.patterns).encode()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        Dictionary.__init__(self, self.nlp, self.name)
        self.add_patterns(map(srsly.json_loads, bytes_data.splitlines()))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, PATTERNS).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes(Path(path, PATTERNS).read_bytes())


def _set_matches(doc: Doc, spans: list[Span], clears_predictions: bool) -> None:
    """Sets the longest matches that overlap no entity. A model's own entities give way."""
    kept = list(doc.ents)
    if clears_predictions:
        if inner_spans(doc) is not None:
            del doc.spans[SPANS_KEY]
        kept = [ent for ent in kept if get_value("confidence", ent) is None]
        for span in spans:
            set_value("confidence", span, None)
    taken = {index for ent in kept for index in range(ent.start, ent.end)}
    listed = []
    for span in sorted(spans, key=lambda span: (-len(span), span.start)):
        if taken.isdisjoint(indices := range(span.start, span.end)):
            taken.update(indices)
            listed.append(span)
    doc.set_ents([*kept, *listed], default="outside" if clears_predictions else "unmodified")
    doc.user_data[LISTED_KEY] = [(span.start, span.end) for span in listed]

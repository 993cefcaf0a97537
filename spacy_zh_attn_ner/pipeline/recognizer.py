"""The trainable pipe: Docs in, annotations out."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from spacy_zh_attn_ner import READY_NAME
from spacy_zh_attn_ner.core_entities.fitting import RankerTrainer
from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.salience import MAX_CANDIDATES
from spacy_zh_attn_ner.doc.extensions import GOLD_LABELS_KEY, register_extensions
from spacy_zh_attn_ner.doc.gold import Gold, is_nested, is_within, read_gold, taught_labels
from spacy_zh_attn_ner.doc.tokenizer import texts_of
from spacy_zh_attn_ner.evaluation.scorer import add_score_weights
from spacy_zh_attn_ner.model.decoding import Constraints, Decoder, Unaided
from spacy_zh_attn_ner.model.edges import EdgeCounts
from spacy_zh_attn_ner.model.labels import LabelScheme
from spacy_zh_attn_ner.model.masking import mask_names
from spacy_zh_attn_ner.model.ready import READY_CHAR_SOURCE
from spacy_zh_attn_ner.model.scores import Batch, Gradients, Scores
from spacy_zh_attn_ner.model.sentiment import Spans, SpanSentiments, predict_sentiment
from spacy_zh_attn_ner.model.wrapper import Tagger, TaggerShim, shim_of
from spacy_zh_attn_ner.pipeline import storage
from spacy_zh_attn_ner.pipeline.annotations import (
    Entities,
    overlapping,
    rank_entities,
    release_parts_of_names,
    set_core_entities,
    set_entities,
    set_sentence_starts,
    set_sentiments,
    spans_of,
)
from spacy_zh_attn_ner.training.credit import ready_credit
from spacy_zh_attn_ner.training.joining import join_opposites
from spacy_zh_attn_ner.training.loss import Targets, sentiment_loss
from spacy_zh_attn_ner.training.swapping import swap_entities
from spacy_zh_attn_ner.training.teacher import Teacher, with_answers
from spacy_zh_attn_ner.util.arrays import Offsets
from spacy_zh_attn_ner.util.batching import batch_by_size, map_in_threads, usable_threads
from spacy_zh_attn_ner.util.errors import SetupError, is_off, require_range

# Tokens scored at once. It bounds memory where `batch_size` long articles would not.
MAX_BATCH_TOKENS = 65_536


class Recognizer(TrainablePipe):
    """Finds entities in `doc.text`, whatever the tokenizer. See docs/component.md."""

    def __init__(
        self,
        vocab: Vocab,
        model: Tagger,
        name: str,
        *,
        threshold: float,
        overwrite_ents: bool,
        swap_rate: float,
        max_core_entities: int,
        aliases: Sequence[Sequence[str]],
        value_labels: Collection[str],
        entity_patterns: Sequence[str],
        split_latin_words: bool | None,
        set_sentences: bool,
        scorer: Callable[..., dict[str, Any]] | None,
        upstream: Callable[[Iterable[Doc]], Iterable[Doc]],
    ) -> None:
        """Takes the settings of docs/component.md. `upstream` runs the transformer, if any."""
        require_range(0, 1, threshold=threshold, swap_rate=swap_rate)
        require_range(0, MAX_CANDIDATES, max_core_entities=max_core_entities)
        if swap_rate and model.layers:
            raise ValueError("swap_rate must be 0 with a listener: the transformer reads the docs.")
        super().__init__(vocab, model, name)
        self.scheme = LabelScheme(is_joint=shim_of(model).architecture.head_width is None)
        self.ranker = Ranker(max_core_entities, aliases)
        self.ranker_trainer = RankerTrainer(self.ranker)
        self.upstream = upstream
        self.threshold = threshold
        self.overwrite_ents = overwrite_ents
        self.swap_rate = swap_rate
        self.value_labels = frozenset(value_labels)
        self.entity_patterns = [re.compile(pattern, re.MULTILINE) for pattern in entity_patterns]
        self.split_latin_words = split_latin_words
        self.set_sentences = set_sentences
        self.scorer = scorer
        self._former: Recognizer | None = None
        #: Set while the component is extended. It is not saved.
        self.teacher: Teacher | None = None
        register_extensions()

    def __setstate__(self, state: Any) -> None:
        """Registers the extensions, since a worker unpickles the pipe without the factory."""
        super().__setstate__(state)
        register_extensions()

    @property
    def shim(self) -> TaggerShim:
        return shim_of(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.scheme.labels)

    @property
    def sentiments(self) -> tuple[str, ...]:
        return tuple(self.scheme.sentiments)

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label must be a string that is not empty: got {label!r}")
        if label in self.labels:
            return 0
        self.scheme.add([label])
        self.resize()
        return 1

    # Prediction

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, n_threads: int = 1
    ) -> Iterator[Doc]:
        def annotate(batch: list[Doc]) -> list[Doc]:
            return list(TrainablePipe.pipe(self, batch, batch_size=len(batch)))

        n_threads = usable_threads(n_threads, self.vocab)
        batches = batch_by_size(stream, len, batch_size, MAX_BATCH_TOKENS // n_threads)
        for batch in map_in_threads(annotate, batches, n_threads):
            yield from batch

    def predict(self, docs: Iterable[Doc]) -> Scores:
        docs = list(docs)
        return self.model.predict(self.shim.preprocess(docs, texts_of(docs)))

    def set_annotations(self, docs: Sequence[Doc], scores: Scores) -> None:
        if not docs:
            return
        unaided = self._unaided(scores)
        release_parts_of_names(docs, unaided)
        decoder = self.decoder(docs, scores)
        found = decoder.best_entities(self.scheme)
        entities = set_entities(docs, found, self.threshold, self.scheme.is_nested)
        entities = [own.without(self.value_labels) for own in entities]
        ranked = rank_entities(self.ranker, entities, decoder, self.scheme, self.value_labels)
        sentiments = self._predict_sentiment(scores, entities, spans_of(entities, ranked), unaided)
        set_sentiments(docs, entities, sentiments)
        set_core_entities(docs, decoder.packed, self.ranker, ranked, sentiments)
        if self.set_sentences:
            set_sentence_starts(docs, decoder.tokens, scores.batch.sentences)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        classify = self.classify_spans if self.sentiments else None
        return super().score(examples, classify=classify, **settings)

    def classify_spans(self, docs: Sequence[Doc], spans: Spans) -> list[SpanSentiments]:
        """The probability of each sentiment for given spans, which need not be entities."""
        sentiments: list[SpanSentiments] = []
        for batch in batch_by_size(self.upstream(docs), len, len(docs), MAX_BATCH_TOKENS):
            own = spans[len(sentiments) : len(sentiments) + len(batch)]
            sentiments += self.classify_scored_spans(self.predict(batch), own)
        return sentiments

    def classify_scored_spans(self, scores: Scores, spans: Spans) -> list[SpanSentiments]:
        """Does what `classify_spans` does, for docs that `predict` has read already."""
        entities = map(Entities.of, scores.batch.docs, spans, strict=True)
        named = [own.without(self.value_labels) for own in entities]
        return self._predict_sentiment(scores, named, spans, self._unaided(scores))

    def decoder(self, docs: Sequence[Doc], scores: Scores) -> Decoder:
        return Decoder(docs, scores, self._constraints(keep_presets=not self.overwrite_ents))

    def _unaided(self, scores: Scores) -> Unaided:
        return Unaided(scores, self._constraints(keep_presets=False), self.scheme)

    def _constraints(self, keep_presets: bool) -> Constraints:
        edges, asked = self.scheme.edges, self.split_latin_words
        split_words = edges.cuts_words if asked is None else asked
        return Constraints(keep_presets, split_words, edges.cuts_pairs, self.entity_patterns)

    def _predict_sentiment(
        self, scores: Scores, entities: Sequence[Entities], spans: Spans, unaided: Unaided
    ) -> list[SpanSentiments]:
        if self.shim.network.masked and any(spans):
            texts, names = scores.batch.packed.texts, self._names(scores, entities, unaided)
            masked = list(map(mask_names, texts, names, spans, strict=True))
            scores = self.model.predict(self.shim.preprocess([], masked, is_masked=True))
        return predict_sentiment(scores, self.scheme, spans)

    def _names(
        self, scores: Scores, entities: Sequence[Entities], unaided: Unaided
    ) -> list[list[Offsets]]:
        """The entities to mask. One with a label of the user's own may be a common noun."""
        labels = self.scheme.name_labels
        mentions = (own.all + own.rejected for own in entities)
        names = [[m.offsets for m in own if m.label in labels] for own in mentions]
        unknown = [[m for m in own.preset if m.label not in labels] for own in entities]
        for index, found in unaided.of(i for i, own in enumerate(unknown) if own).items():
            doc = scores.batch.docs[index]
            names[index] += overlapping(
                doc, unknown[index], [e for e in found if e.label in labels]
            )
        return names

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        vectors: str | None = None,
        char_vectors: str | None = None,
        weights: str | None = None,
        gazetteer: Sequence[tuple[str, str]] | None = None,
    ) -> None:
        """Starts a new model. `vectors="none"` turns off both kinds of vectors."""
        validate_get_examples(get_examples, "Recognizer.initialize")
        if is_off(vectors):
            vectors = char_vectors = None
        char_vectors = None if is_off(char_vectors) else char_vectors
        if (vectors, char_vectors) == (READY_NAME, READY_CHAR_SOURCE):
            char_vectors = READY_NAME
        if weights and weights != READY_NAME and not is_off(weights):
            raise SetupError(f"weights must be {READY_NAME} or none. To use {weights}, extend it.")
        self.scheme.is_nested = False
        self.shim.initialize(char_vectors, vectors, gazetteer, weights)
        if self.shim.started_from_ready and nlp is not None:
            nlp.meta |= ready_credit()
        for label in labels or ():
            self.add_label(label)
        self.ranker.weights, self.ranker_trainer = None, RankerTrainer(self.ranker)
        self.scheme.edges, self.scheme.scalings, self.scheme.inner_scalings = EdgeCounts(), {}, {}
        golds = [read_gold(example) for example in get_examples()]
        self.scheme.is_nested = is_nested(golds)
        self._grow_vocabularies(golds)
        if self.sentiments and not self.scheme.has_sentiment:
            raise SetupError('Joint tags need labelled entities. Set model.sentiment to "head".')
        if nlp is not None:
            add_score_weights(nlp, golds)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "Recognizer.update")
        golds = [read_gold(example) for example in examples]
        self._grow_vocabularies(golds)
        golds, held_out = self.ranker_trainer.hold_out(golds)
        golds = self._augment(golds)
        batch = self.shim.preprocess([eg.predicted for eg in examples], [g.text for g in golds])
        if batch.packed.line_breaks.all():
            return losses
        if not self.teacher:  # They fit the old weights, to which only a teacher holds the model.
            self.scheme.scalings, self.scheme.inner_scalings = {}, {}
        set_dropout_rate(self.model, drop)
        scores, loss = self._backpropagate(batch, golds)
        self.ranker_trainer.update(held_out, scores, self.scheme, self.value_labels)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += loss
        return losses

    @property
    def _rehearsal_model(self) -> Recognizer | None:
        """What `rehearse` imitates. `nlp.resume_training` sets it to a copy of the model."""
        return self._former

    @_rehearsal_model.setter
    def _rehearsal_model(self, model: Tagger) -> None:
        if not model.layers:
            shared = {id(self.model): model, id(self.vocab): self.vocab, id(self._former): None}
            self._former = deepcopy(self, shared)

    def rehearse(
        self,
        examples: Iterable[Example],
        *,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
        drop: float = 0.0,
    ) -> dict[str, float]:
        """Trains on the answers that the component gave when training was resumed."""
        if self._former is None:
            raise ValueError("Rehearsal needs `nlp.resume_training()` first, and no transformer.")
        docs = [example.predicted for example in examples]
        answers = list(self._former.pipe(doc.copy() for doc in docs))
        for answer in answers:
            answer.user_data[GOLD_LABELS_KEY] = self._former.labels
        # `nlp.rehearse` passes a stand-in for the optimizer, which takes no `lr_scale`.
        step: Any = sgd and (lambda *args, lr_scale: sgd(*args))
        taught = map(Example, docs, answers, strict=True)
        return self.update(taught, drop=drop, sgd=step, losses=losses)

    def get_loss(self, examples: Iterable[Example], scores: Scores) -> tuple[float, Gradients]:
        golds = [read_gold(example) for example in examples]
        loss, gradients = Targets(scores.batch.packed, golds, self.scheme).loss(scores)
        return float(loss), gradients

    def _augment(self, golds: Sequence[Gold]) -> list[Gold]:
        swapped = swap_entities(golds, self.swap_rate)
        # Joint tags keep to their paper, and a transformer has read the docs as they are.
        return swapped if self.scheme.is_joint or self.model.layers else join_opposites(swapped)

    def _backpropagate(self, batch: Batch, golds: Sequence[Gold]) -> tuple[Scores, float]:
        targets = Targets(batch.packed, golds, self.scheme)
        targets.add_gaps()
        scores, backprop = self.model.begin_update(batch)
        has_sentiment = any(gold.sentiments for gold in golds)
        if self.teacher:
            docs = self.teacher.annotate(golds)
            golds = list(map(with_answers, golds, docs, strict=True))
            taught = self.teacher.score(batch, docs)
            loss, gradients = targets.distillation_loss(scores, taught, golds)
        else:
            loss, gradients = targets.loss(scores)
        backprop(gradients)
        # Only gold sentiments change the masked encoder: a corpus without any leaves it alone.
        if self.shim.network.masked and has_sentiment:
            return scores, float(loss) + self._backpropagate_masked(golds)
        return scores, float(loss)

    def _backpropagate_masked(self, golds: Sequence[Gold]) -> float:
        """Teaches the sentiment's own encoder."""
        texts, shown = [], {*self.value_labels, *self.scheme.noun_labels}
        for gold in golds:
            names = [(a, b) for a, b, label in gold.all_entities if label not in shown]
            # Where nobody annotated entities, a span with a sentiment may well be a name.
            names += [span for span in gold.sentiments if is_within(span, gold.missing)]
            texts.append(mask_names(gold.text, names, gold.sentiments))
        scores, backprop = self.model.begin_update(self.shim.preprocess([], texts, is_masked=True))
        loss, gradients = sentiment_loss(scores, golds, self.scheme)
        backprop(gradients)
        return float(loss)

    def _grow_vocabularies(self, golds: Sequence[Gold]) -> None:
        """Adds labels, characters and edge counts. A sourced or streamed model meets new ones."""
        self.shim.featurizer.learn_chars(gold.text for gold in golds)
        self.scheme.edges.add(golds)
        self.scheme.add(
            sorted(taught_labels(golds, self.scheme.is_nested)),
            sorted({name for gold in golds for name in gold.sentiments.values()}),
        )
        self.resize()

    def nest_if_needed(self, golds: Sequence[Gold]) -> None:
        """Gives a trained model its inner CRF, if the corpus that it goes on with is nested."""
        self.scheme.is_nested |= is_nested(golds)
        self.resize()

    def resize(self) -> None:
        """Gives the network room for all that the scheme has."""
        for label in self.labels:
            # Or a label first seen inside `nlp.memory_zone()` would be freed with it.
            self.vocab.strings.add(label, allow_transient=False)
        if self.shim.is_built:
            self.shim.grow(self.scheme.sizes)

    # Storage

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._to_files(exclude))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._from_files(srsly.msgpack_loads(bytes_data).__getitem__, exclude)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        for name, data in self._to_files(exclude).items():
            Path(path, name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._from_files(lambda name: Path(path, name).read_bytes(), exclude)

    def _to_files(self, exclude: Iterable[str]) -> dict[str, bytes]:
        return storage.to_files(self.scheme, self.ranker, self.shim, exclude)

    def _from_files(self, read: Callable[[str], bytes], exclude: Iterable[str]) -> Self:
        storage.from_files(self.scheme, self.ranker, self.shim, read, exclude, self.name)
        self.resize()
        return self

"""The trainable pipe: Docs in, annotations out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate

from spacy_zh_attn_ner.core_entities.fitting import Fitter
from spacy_zh_attn_ner.core_entities.ranking import Ranker
from spacy_zh_attn_ner.core_entities.salience import MAX_CANDIDATES
from spacy_zh_attn_ner.doc.gold import Gold, read_gold
from spacy_zh_attn_ner.doc.tokenizer import texts_of
from spacy_zh_attn_ner.evaluation.scorer import watch_scores
from spacy_zh_attn_ner.model import sentiment
from spacy_zh_attn_ner.model.candidates import likely_mentions
from spacy_zh_attn_ner.model.labels import Codec
from spacy_zh_attn_ner.model.scores import Gradients, Scores
from spacy_zh_attn_ner.model.wrapper import Tagger, shim_of
from spacy_zh_attn_ner.nn.crf import Chain
from spacy_zh_attn_ner.pipeline import storage
from spacy_zh_attn_ner.pipeline.annotations import annotate
from spacy_zh_attn_ner.training.joining import join_opposites
from spacy_zh_attn_ner.training.loss import Lesson
from spacy_zh_attn_ner.training.swapping import swap_entities
from spacy_zh_attn_ner.util.arrays import Offsets
from spacy_zh_attn_ner.util.batching import batched
from spacy_zh_attn_ner.util.errors import SetupError, is_off, require_range

# Tokens scored at once. It bounds memory where `batch_size` long articles would not.
GROUP_SIZE = 65_536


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
        scorer: Callable[..., dict[str, Any]] | None,
        upstream: Callable[[Iterable[Doc]], Iterable[Doc]],
    ) -> None:
        """`upstream` runs the transformer that the model listens to, if there is one."""
        require_range(0, 1, threshold=threshold, swap_rate=swap_rate)
        require_range(0, MAX_CANDIDATES, max_core_entities=max_core_entities)
        if swap_rate and model.layers:
            raise ValueError("swap_rate must be 0 with a listener: the transformer reads the docs.")
        super().__init__(vocab, model, name)
        self.codec = Codec(is_joint=shim_of(model).blueprint.head_width is None)
        self.ranker = Ranker(max_core_entities, aliases)
        self.fitter = Fitter(self.ranker)
        self.upstream = upstream
        self.threshold = threshold
        self.overwrite_ents = overwrite_ents
        self.swap_rate = swap_rate
        self.scorer = scorer

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.codec.labels)

    @property
    def sentiments(self) -> tuple[str, ...]:
        return tuple(self.codec.sentiments)

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def is_resizable(self) -> bool:
        return True

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or not label:
            raise ValueError(f"A label must be a string that is not empty: got {label!r}")
        if label in self.labels:
            return 0
        self.codec.learn([label])
        self._grow()
        return 1

    # Prediction

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for group in batched(stream, len, batch_size, GROUP_SIZE):
            yield from super().pipe(group, batch_size=len(group))

    def predict(self, docs: Iterable[Doc]) -> Scores:
        docs = list(docs)
        return self.model.predict(shim_of(self.model).read(docs, texts_of(docs)))

    def set_annotations(self, docs: Sequence[Doc], scores: Scores) -> None:
        if docs:
            annotate(docs, scores, self.codec, self.ranker, self.threshold, not self.overwrite_ents)

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return super().score(examples, judge=self._judge if self.sentiments else None, **settings)

    def _judge(
        self, docs: Sequence[Doc], spans: Sequence[Collection[Offsets]]
    ) -> list[dict[Offsets, str]]:
        """The sentiment of spans that need not be entities."""
        verdicts: list[sentiment.Verdicts] = []
        for group in batched(self.upstream(docs), len, len(docs), GROUP_SIZE):
            wanted = spans[len(verdicts) : len(verdicts) + len(group)]
            verdicts += sentiment.judge(self.predict(group), self.codec, wanted)
        return [{span: sentiment.likeliest(v) for span, v in own.items()} for own in verdicts]

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        vectors: str | None = None,
        char_vectors: str | None = None,
        gazetteer: Sequence[tuple[str, str]] | None = None,
    ) -> None:
        """Start from fresh weights. `vectors="none"` turns off both kinds of vectors."""
        validate_get_examples(get_examples, "Recognizer.initialize")
        if is_off(vectors):
            vectors = char_vectors = None
        char_vectors = None if is_off(char_vectors) else char_vectors
        shim_of(self.model).initialize(char_vectors, vectors, gazetteer)
        for label in labels or ():
            self.add_label(label)
        self.ranker.weights, self.fitter = None, Fitter(self.ranker)
        golds = [read_gold(example) for example in get_examples()]
        self._learn_vocabulary(golds)
        if self.sentiments and not self.codec.can_judge:
            raise SetupError('Joint tags need labelled entities. Set model.sentiment to "head".')
        if nlp is not None:
            watch_scores(nlp, golds)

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
        self._learn_vocabulary(golds)
        aside = {index: gold for index, gold in enumerate(golds) if self.fitter.sets_aside(gold)}
        golds = [gold.without_entities() if i in aside else gold for i, gold in enumerate(golds)]
        golds = swap_entities(golds, self.swap_rate)
        # Joint tags keep to their paper, and a transformer has read the docs as they are.
        if not (self.codec.is_joint or self.model.layers):
            golds = join_opposites(golds)
        batch = shim_of(self.model).read([eg.predicted for eg in examples], [g.text for g in golds])
        if batch.stream.line_breaks.all():
            return losses
        lesson = Lesson(batch.stream, golds, self.codec)
        lesson.add_gaps()
        set_dropout_rate(self.model, drop)
        scores, backprop = self.model.begin_update(batch)
        loss, gradients = lesson.loss(scores)
        backprop(gradients)
        if aside:
            chain = Chain(scores.emissions, scores.transitions, lesson.possible)
            self.fitter.learn(aside, batch.stream, likely_mentions(chain, batch.stream, self.codec))
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += float(loss)
        return losses

    def get_loss(self, examples: Iterable[Example], scores: Scores) -> tuple[float, Gradients]:
        golds = [read_gold(example) for example in examples]
        loss, gradients = Lesson(scores.batch.stream, golds, self.codec).loss(scores)
        return float(loss), gradients

    def _learn_vocabulary(self, golds: Sequence[Gold]) -> None:
        """A sourced or streamed model meets new labels and characters only in `update`."""
        shim_of(self.model).featurizer.learn_chars(gold.text for gold in golds)
        self.codec.learn(
            sorted({label for gold in golds for _, _, label in gold.entities}),
            sorted({name for gold in golds for name in gold.sentiments.values()}),
        )
        self._grow()

    def _grow(self) -> None:
        for label in self.labels:
            # Or a label first seen inside `nlp.memory_zone()` would be freed with it.
            self.vocab.strings.add(label, allow_transient=False)
        if (shim := shim_of(self.model)).is_built:
            shim.grow(self.codec.n_tags, self.codec.n_head_classes)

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
        return storage.to_files(self.codec, self.ranker, shim_of(self.model), exclude)

    def _from_files(self, read: Callable[[str], bytes], exclude: Iterable[str]) -> Self:
        storage.from_files(self.codec, self.ranker, shim_of(self.model), read, exclude, self.name)
        self._grow()
        return self

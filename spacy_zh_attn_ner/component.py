"""The trainable pipe: Docs in, entities out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import srsly
from safetensors import SafetensorError
from spacy import util
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Optimizer, set_dropout_rate
from torch import Tensor

from spacy_zh_attn_ner import tags
from spacy_zh_attn_ner.decoding import Scores, decode, set_entities
from spacy_zh_attn_ner.errors import require_range
from spacy_zh_attn_ner.gold import Gold, read_gold
from spacy_zh_attn_ner.shim import MODEL_FORMAT, check_format
from spacy_zh_attn_ner.swapping import swap_entities
from spacy_zh_attn_ner.teaching import Lesson
from spacy_zh_attn_ner.wrapper import Batch, Tagger, shim_of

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
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        require_range(0, 1, threshold=threshold, swap_rate=swap_rate)
        if swap_rate and model.layers:
            raise ValueError("swap_rate must be 0 with a listener: the transformer reads the docs.")
        super().__init__(vocab, model, name, format_version=MODEL_FORMAT, labels=[])
        # These stay out of `cfg`, whose saved copy would overwrite `spacy.load(config=...)`.
        self.threshold = threshold
        self.overwrite_ents = overwrite_ents
        self.swap_rate = swap_rate
        self.scorer = scorer

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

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
        self._set_labels([*self.labels, label])
        self._grow()
        return 1

    # Prediction

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for group in _groups(stream, batch_size):
            yield from super().pipe(group, batch_size=len(group))

    def predict(self, docs: Iterable[Doc]) -> Scores:
        docs = list(docs)
        stream = shim_of(self.model).featurizer.read([doc.text for doc in docs])
        return Scores(stream, *self.model.predict(Batch(docs, stream)))

    def set_annotations(self, docs: Sequence[Doc], scores: Scores) -> None:
        labels = self.labels
        for doc, found in zip(docs, decode(docs, scores, not self.overwrite_ents), strict=True):
            set_entities(doc, [ent for ent in found if ent.confidence >= self.threshold], labels)

    # Training

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        vectors: str | None = None,
        char_vectors: str | None = None,
    ) -> None:
        """Start from fresh weights. `vectors="none"` turns off both kinds of vectors."""
        validate_get_examples(get_examples, "Recognizer.initialize")
        if _is_none(vectors):
            vectors = char_vectors = None
        shim_of(self.model).initialize(None if _is_none(char_vectors) else char_vectors, vectors)
        for label in labels or ():
            self.add_label(label)
        self._learn_vocabulary([read_gold(example) for example in get_examples()])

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
        golds = swap_entities([read_gold(example) for example in examples], self.swap_rate)
        self._learn_vocabulary(golds)
        stream = shim_of(self.model).featurizer.read([gold.text for gold in golds])
        if stream.line_breaks.all():
            return losses
        lesson = Lesson(stream, golds, self.labels)
        lesson.add_gaps()
        set_dropout_rate(self.model, drop)
        outputs, backprop = self.model.begin_update(
            Batch([eg.predicted for eg in examples], stream)
        )
        loss, gradients = lesson.loss(Scores(stream, *outputs))
        backprop(gradients)
        if sgd not in (None, False):
            self.finish_update(sgd)
        losses[self.name] += float(loss)
        return losses

    def get_loss(
        self, examples: Iterable[Example], scores: Scores
    ) -> tuple[float, tuple[Tensor, Tensor]]:
        golds = [read_gold(example) for example in examples]
        loss, gradients = Lesson(scores.stream, golds, self.labels).loss(scores)
        return float(loss), gradients

    def _learn_vocabulary(self, golds: Sequence[Gold]) -> None:
        """A sourced or streamed model meets new labels and characters only in `update`."""
        shim_of(self.model).featurizer.learn_chars(gold.text for gold in golds)
        seen = {label for gold in golds for _, _, label in gold.entities}
        self._set_labels([*self.labels, *sorted(seen.difference(self.labels))])
        self._grow()

    def _set_labels(self, labels: list[str]) -> None:
        self.cfg["labels"] = labels
        for label in labels:
            # Or a label first seen inside `nlp.memory_zone()` would be freed with it.
            self.vocab.strings.add(label, allow_transient=False)

    def _grow(self) -> None:
        if (shim := shim_of(self.model)).is_built:
            shim.grow(tags.count_tags(len(self.labels)))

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
        writers = {
            "cfg": lambda: srsly.json_dumps(self.cfg).encode(),
            "model.safetensors": shim_of(self.model).to_bytes,
        }
        return util.to_dict(writers, exclude)

    def _from_files(self, read: Callable[[str], bytes], exclude: Iterable[str]) -> Self:
        if "cfg" not in exclude:
            cfg = srsly.json_loads(read("cfg"))
            check_format(f"'{self.name}'", cfg["format_version"])
            self._set_labels(cfg["labels"])
        if "model" not in exclude:
            shim = shim_of(self.model)
            try:
                shim.from_bytes(read("model.safetensors"))
            except SafetensorError as error:
                raise ValueError(f"The weights of '{self.name}' are damaged: {error}") from None
            if shim.is_built and shim.network.n_tags != tags.count_tags(len(self.labels)):
                raise ValueError(f"The weights of '{self.name}' do not fit labels {self.labels}.")
        return self


def _groups(docs: Iterable[Doc], batch_size: int) -> Iterator[list[Doc]]:
    group: list[Doc] = []
    tokens = 0
    for doc in docs:
        group.append(doc)
        tokens += len(doc)
        if len(group) >= batch_size or tokens >= GROUP_SIZE:
            yield group
            group, tokens = [], 0
    if group:
        yield group


def _is_none(setting: str | None) -> bool:
    return setting is not None and setting.lower() == "none"

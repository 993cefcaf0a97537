"""The tagger as a thinc model: one PyTorchWrapper, built late and grown as data arrives."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import safetensors.torch
import torch
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, Model, Optimizer, PyTorchWrapper_v3
from thinc.types import Floats2d
from thinc.util import torch2xp, xp2torch
from torch import Tensor

from spacy_zh_attn_ner import READY_NAME
from spacy_zh_attn_ner.doc import boundaries
from spacy_zh_attn_ner.features import windows
from spacy_zh_attn_ner.features.featurizer import Featurizer
from spacy_zh_attn_ner.features.folding import default_folding, ready_folding
from spacy_zh_attn_ner.features.gazetteer import Entries, index_names
from spacy_zh_attn_ner.features.pretrained import load_char_vectors, load_word_vectors
from spacy_zh_attn_ner.features.segmenters import Segmenter
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.ready import ReadyTensors
from spacy_zh_attn_ner.model.scores import Batch, Gradients, InnerScores, Scores
from spacy_zh_attn_ner.model.shim import LazyShim, with_prefix
from spacy_zh_attn_ner.nn.compiled.network import MAX_PADDING, CompiledNetwork, can_compile
from spacy_zh_attn_ner.nn.crf import NoTransitions, Transitions
from spacy_zh_attn_ner.nn.embed import PRETRAINED, Embed, EmbedConfig
from spacy_zh_attn_ner.nn.layers import Layer, Parts
from spacy_zh_attn_ner.nn.network import Backbone, Network, Sizes
from spacy_zh_attn_ner.nn.span_head import SpanHead

# The span head's learning rate, as a multiple of the rest's.
HEAD_RATE = 0.4
# That of the weights that come from the ready pipeline.
PRETRAINED_RATE = 0.2
# This keeps the span head's gradients from being clipped, and Adam undoes it. An article tends to
# have one sentiment, and clipped batches all count alike, so the commonest class would win all.
HEAD_GRADIENT_SCALE = 0.002


Tagger = Model[Batch, Scores]
#: Maps docs to a transformer's vector for each offset of their joined texts.
Listener = Model[Sequence[Doc], Floats2d]
MakeEncoder = Callable[[Parts], Layer]


@dataclass(frozen=True)
class MaskedConfig:
    """The sentiment's own embedding and encoder, which read the text with its names masked."""

    embed: EmbedConfig
    make_encoder: MakeEncoder


@dataclass(frozen=True)
class TaggerConfig:
    """All that the config says of a model. The sizes that depend on data come later."""

    segmenter: Segmenter
    embed: EmbedConfig
    make_encoder: MakeEncoder
    window: int
    transition_rate: float
    has_crf: bool
    #: None if joint tags take the place of the head.
    head_width: int | None
    masked: MaskedConfig | None


class TaggerShim(LazyShim):
    """Holds the network and its vocabularies."""

    cpu_padding = MAX_PADDING

    def __init__(self, architecture: TaggerConfig, context_width: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.context_width = context_width
        #: Learning rates, as multiples of the rest's. The schedule may raise them.
        self.ngram_rate, self.pretrained_rate = HEAD_RATE, PRETRAINED_RATE
        self._pretrained: frozenset[str] = frozenset()
        #: For plain and for masked text, once it has been predicted.
        self._compiled: dict[bool, CompiledNetwork | None] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": {}}

    @property
    def featurizer(self) -> Featurizer:
        if not self.is_built:
            raise ValueError("The zh_attn_ner model is not built. Call `nlp.initialize()` first.")
        return self._featurizer

    @property
    def network(self) -> Network:
        return cast(Network, self._model)

    @property
    def device(self) -> torch.device:
        return self.network.emit.weight.device

    @property
    def started_from_ready(self) -> bool:
        return bool(self._pretrained)

    def rate_of(self, name: str) -> float:
        if name in self._pretrained:
            return self.pretrained_rate
        name = name.removeprefix("masked.").removeprefix("inner.")
        if name == "head.ngrams":
            return self.ngram_rate
        rates = dict.fromkeys(["transitions", "parent_bias"], self.architecture.transition_rate)
        rates["head"] = HEAD_RATE
        return rates.get(name.partition(".")[0], 1.0)

    def predict(self, inputs: ArgsKwargs) -> Any:
        self.share_cores()
        ids, table, _, is_masked = inputs.args
        if is_masked not in (forms := self._compiled):
            is_able = can_compile(self.network.backbone(is_masked))
            forms[is_masked] = CompiledNetwork(self.network, is_masked) if is_able else None
        if compiled := forms[is_masked]:
            return compiled(ids, table)
        return super().predict(self._upload_inputs(inputs))

    def begin_update(self, inputs: ArgsKwargs) -> tuple[Any, Callable[[ArgsKwargs], None]]:
        return super().begin_update(self._upload_inputs(inputs))

    def finish_update(self, optimizer: Optimizer) -> None:
        for weight in head.parameters() if (head := self.network.sentiment_head) else ():
            if weight.grad is not None:
                weight.grad *= HEAD_GRADIENT_SCALE
        super().finish_update(optimizer)

    def wants_bfloat16(self) -> bool:
        # On a CPU the casts would cost a network this small more than they save.
        return self.device.type == "cuda"

    def preprocess(
        self, docs: Sequence[Doc], texts: Sequence[str], is_masked: bool = False
    ) -> Batch:
        packed = self.featurizer.pack(texts)
        sentences = np.array(list(boundaries.sentences(packed.text)), dtype=np.int64).reshape(-1, 2)
        return Batch(docs, packed, sentences, is_masked)

    def initialize(
        self,
        char_vectors: str | None,
        word_vectors: str | None,
        gazetteer: Entries | None,
        weights: str | None,
    ) -> None:
        """Starts a network with no labels, from the ready pipeline's weights if asked and able."""
        ready = ReadyTensors() if READY_NAME in (char_vectors, word_vectors) else None
        (segmenter := self.architecture.segmenter).initialize()
        # The ready pipeline's vocabularies are spelled in its own folding.
        featurizer = Featurizer(segmenter, ready_folding() if ready else default_folding())
        if gazetteer is not None:
            featurizer.gazetteer = index_names(gazetteer, featurizer.folding)
        widths, vectors = self.architecture.embed.widths, {}
        width = max(widths.get(n, 0) for n, table in PRETRAINED.items() if table == "word_vector")
        if width and ready and word_vectors == READY_NAME:
            featurizer.vector_words = ready.vector_words
            vectors["word_vector"] = ready.vectors("word_vector", width)
        elif width and word_vectors:
            table = featurizer.adopt_word_vectors(load_word_vectors(word_vectors), width)
            vectors["word_vector"] = torch.from_numpy(table)
        if ready and char_vectors == READY_NAME:
            featurizer.vector_chars = ready.vector_chars
            vectors["char_vector"] = ready.vectors("char_vector", widths["char"])
        elif char_vectors:
            table = featurizer.adopt_char_vectors(load_char_vectors(char_vectors), widths["char"])
            vectors["char_vector"] = torch.from_numpy(table)
        self._build(featurizer, Sizes(), vectors)
        self._pretrained = frozenset()
        # The ready weights mean nothing with other vectors.
        if ready and weights == word_vectors == char_vectors and ready.fits(self.network):
            featurizer.chars = ready.chars
            self.grow(self.network.sizes)
            self._pretrained = ready.copy_to(self.network)

    def grow(self, sizes: Sizes) -> None:
        """Makes room for new tags, sentiments and characters, keeping every learned weight."""
        old = self.network
        n_chars = self.featurizer.table_rows["char"]
        if (sizes, n_chars) == (old.sizes, old.embed.n_chars):
            return
        self._build(self.featurizer, sizes, old.embed.vectors)
        for name, learned in old.named_parameters():
            weight = self.network.get_parameter(name)
            corner = tuple(slice(size) for size in learned.shape)
            weight.data[corner] = learned.data
            if learned.grad is not None:
                weight.grad = torch.zeros_like(weight)
                weight.grad[corner] = learned.grad

    def learn_chars_as_unknown(self, texts: Iterable[str]) -> None:
        """Adds the texts' new characters, each with the unknown one's row, so no answer changes."""
        first = 1 + len(self.featurizer.chars.codes)
        self.featurizer.learn_chars(texts)
        self.grow(self.network.sizes)
        for backbone in filter(None, (self.network, self.network.masked)):
            table = backbone.embed.learned["char"].data
            table[first:] = table[0]
        self._clear_cache()

    def to_bytes(self) -> bytes:
        tensors = {}
        if self.is_built:
            arrays = self.featurizer.to_arrays()
            tensors = {f"features.{name}": torch.tensor(array) for name, array in arrays.items()}
            tensors |= {f"network.{name}": t.cpu() for name, t in self.network.state_dict().items()}
        return safetensors.torch.save(tensors)

    def from_bytes(self, data: bytes) -> Self:
        return self.from_tensors(safetensors.torch.load(data))

    def from_tensors(self, tensors: Mapping[str, Tensor]) -> Self:
        """Builds the network from tensors in the current format. An unbuilt model saved none."""
        if not tensors:
            return self
        arrays = {name: t.numpy() for name, t in with_prefix("features.", tensors).items()}
        featurizer = Featurizer.from_arrays(self.architecture.segmenter, arrays)
        weights = with_prefix("network.", tensors)
        head = with_prefix("head.", weights) or with_prefix("masked.head.", weights)
        if head and self.architecture.head_width:
            # Whatever the config says: `add_pipe` alone may give another default.
            self.architecture = replace(self.architecture, head_width=len(head["hidden.bias"]))
        n_tags, n_classes = len(weights["emit.bias"]), len(head.get("classify.bias", ()))
        sizes = Sizes(n_tags, n_classes, is_nested="inner.emit.bias" in weights)
        self._build(featurizer, sizes, with_prefix("embed.pretrained.", weights))
        self.network.load_state_dict(weights)
        return self

    def _clear_cache(self) -> None:
        self._compiled = {}

    def _upload_inputs(self, inputs: ArgsKwargs) -> ArgsKwargs:
        ids, table, *rest = inputs.args
        buckets = map(self.upload, windows.bucket(table, self.max_padding))
        tensors = dict(zip(ids, self.upload(ids.values()), strict=True))
        return ArgsKwargs((tensors, buckets, *rest), {})

    def _build(self, featurizer: Featurizer, sizes: Sizes, vectors: Mapping[str, Tensor]) -> None:
        config, (n_tags, n_classes, is_nested) = self.architecture, sizes
        embed = Embed(config.embed, featurizer.table_rows, vectors, self.context_width)
        encoder = config.make_encoder(embed.parts)
        legal = torch.from_numpy(tags.legal_transitions(n_tags))
        transitions = Transitions(legal) if config.has_crf else NoTransitions(legal)
        if n_classes and config.head_width is None:
            raise ValueError('This model was trained with model.sentiment = "head".')
        head = masked = None
        if n_classes and config.masked:
            rows = featurizer.table_rows | {"gazetteer": 0}
            own = Embed(config.masked.embed, rows, embed.vectors, 0, saves_vectors=False)
            own_encoder = config.masked.make_encoder(own.parts)
            masked = Backbone(own, own_encoder, self._make_head(own, own_encoder, n_classes))
        elif n_classes:
            head = self._make_head(embed, encoder, n_classes)
        self.adopt(Network(embed, encoder, transitions, head, masked, is_nested))
        self._featurizer = featurizer

    def _make_head(self, embed: Embed, encoder: Layer, n_classes: int) -> SpanHead:
        width = self.architecture.head_width or 0
        return SpanHead(sum(embed.parts.values()), encoder.width, width, n_classes)


def wrap(architecture: TaggerConfig, listener: Listener | None) -> Tagger:
    model = PyTorchWrapper_v3(cast(Network, None), _convert_inputs, _convert_outputs)
    model.shims[0] = TaggerShim(architecture, listener.get_dim("nO") if listener else 0)
    # The transformer finds its listeners by walking the layers.
    model.layers.extend([listener] if listener else [])
    # `set_dropout_rate` fills this in.
    model.attrs["dropout_rate"] = 0.0
    return model


def shim_of(model: Tagger) -> TaggerShim:
    return cast(TaggerShim, model.shims[0])


def _convert_inputs(model: Tagger, batch: Batch, is_train: bool) -> tuple[ArgsKwargs, Callable]:
    shim = shim_of(model)
    network = shim.network.backbone(batch.is_masked)
    if is_train:
        network.dropout.p = model.attrs["dropout_rate"]
    ids = shim.featurizer.ids(batch.packed, network.embed.features)
    found = windows.cover(batch.sentences.tolist(), shim.architecture.window)
    context, backprop = _read_context(model, batch, is_train)
    return ArgsKwargs((ids, windows.longest_first(found), context, batch.is_masked), {}), backprop


def _read_context(model: Tagger, batch: Batch, is_train: bool) -> tuple[Tensor | None, Callable]:
    """The transformer's vectors, if there is one, and how to hand their gradient back."""
    if not model.layers or batch.is_masked:
        return None, lambda _: None
    vectors, backprop = model.layers[0](batch.docs, is_train)
    context = xp2torch(vectors, device=shim_of(model).device).requires_grad_(is_train)
    return context, lambda _: backprop(torch2xp(cast(Tensor, context.grad)))


def _convert_outputs(model: Tagger, pair: Any, is_train: bool) -> tuple[Scores, Callable]:
    batch, (emissions, transitions, states) = pair

    def to_backward_args(gradients: Gradients) -> ArgsKwargs:
        learned = [(output, g.to(output)) for output, g in gradients if output.requires_grad]
        return ArgsKwargs(tuple(zip(*learned, strict=True)), {})

    network = shim_of(model).network
    head = network.backbone(batch.is_masked).head
    if batch.is_masked:
        nothing = states[:, :0]
        return Scores(batch, nothing, nothing, states, head), to_backward_args
    layer = network.inner
    inner = InnerScores(emissions[1], transitions[1], layer.parent_bias) if layer else None
    return Scores(batch, emissions[0], transitions[0], states, head, inner), to_backward_args

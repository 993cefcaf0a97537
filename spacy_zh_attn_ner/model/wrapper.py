"""The tagger as a thinc model: one PyTorchWrapper, built late and grown as data arrives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import safetensors.torch
import torch
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, Model, Optimizer, PyTorchWrapper_v3
from thinc.types import Floats2d
from thinc.util import torch2xp, xp2torch
from torch import Tensor

from spacy_zh_attn_ner.features import windows
from spacy_zh_attn_ner.features.featurizer import Featurizer
from spacy_zh_attn_ner.features.gazetteer import Entries, index_names
from spacy_zh_attn_ner.features.pretrained import load_char_vectors, load_word_vectors
from spacy_zh_attn_ner.features.segmenters import Segmenter
from spacy_zh_attn_ner.model import tags
from spacy_zh_attn_ner.model.scores import Batch, Gradients, Scores
from spacy_zh_attn_ner.model.shim import LazyShim, under
from spacy_zh_attn_ner.nn.crf import NoTransitions, Transitions
from spacy_zh_attn_ner.nn.embed import HASHED, Embed, EmbedSpec
from spacy_zh_attn_ner.nn.layers import Layer, Parts
from spacy_zh_attn_ner.nn.network import Network
from spacy_zh_attn_ner.nn.span_head import N_CLASSIFIERS, VOTE_ROWS, SpanHead

# The span head's learning rate, as a multiple of the rest's.
HEAD_RATE = 0.4
# That of its votes under a transformer, whose few and gentle steps would leave them near zero.
LISTENING_VOTE_RATE = 16.0
# This keeps its gradients from being clipped, and Adam undoes it. An article tends to have one
# sentiment, and clipped batches vote instead of averaging, so the commonest class would win all.
HEAD_GRADIENT_SCALE = 0.002


Tagger = Model[Batch, Scores]
#: Maps docs to a transformer's vector for each offset of their stream.
Listener = Model[Sequence[Doc], Floats2d]
MakeEncoder = Callable[[Parts], Layer]


@dataclass(frozen=True)
class Blueprint:
    """All that the config says of a model. The sizes that depend on data come later."""

    segmenter: Segmenter
    embed: EmbedSpec
    make_encoder: MakeEncoder
    window: int
    transition_rate: float
    has_crf: bool
    #: None if joint tags take the place of the head.
    head_width: int | None


class TaggerShim(LazyShim):
    """Holds the network and its vocabularies."""

    cpu_padding = 128

    def __init__(self, blueprint: Blueprint, context_width: int) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.context_width = context_width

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

    def rate_of(self, name: str) -> float:
        if name == "head.votes" and self.context_width:
            return LISTENING_VOTE_RATE
        rates = {"transitions": self.blueprint.transition_rate, "head": HEAD_RATE}
        return rates.get(name.partition(".")[0], 1.0)

    def finish_update(self, optimizer: Optimizer) -> None:
        for weight in self.network.head.parameters() if self.network.head else ():
            if weight.grad is not None:
                weight.grad *= HEAD_GRADIENT_SCALE
        super().finish_update(optimizer)

    def wants_bfloat16(self) -> bool:
        # On a CPU the casts would cost a network this small more than they save.
        return self.device.type == "cuda"

    def read(self, docs: Sequence[Doc], texts: Sequence[str]) -> Batch:
        stream = self.featurizer.read(texts)
        sentences = np.array(list(windows.sentences(stream.text)), dtype=np.int64).reshape(-1, 2)
        return Batch(docs, stream, sentences)

    def initialize(
        self, char_vectors: str | None, word_vectors: str | None, gazetteer: Entries | None
    ) -> None:
        """Start afresh, with no labels and no learned characters."""
        featurizer, vectors = Featurizer.blank(self.blueprint.segmenter), {}
        if gazetteer is not None:
            featurizer.gazetteer = index_names(gazetteer, featurizer.folding)
        widths = self.blueprint.embed.widths
        if word_vectors and (width := max(widths.get(name, 0) for name in HASHED)):
            words = load_word_vectors(word_vectors)
            vectors["word_vector"] = featurizer.adopt_word_vectors(words, width)
        if char_vectors:
            chars = load_char_vectors(char_vectors)
            vectors["char_vector"] = featurizer.adopt_char_vectors(chars, widths["char"])
        self._build(featurizer, 1, 0, {name: torch.from_numpy(v) for name, v in vectors.items()})

    def grow(self, n_tags: int, n_classes: int) -> None:
        """Make room for new tags, sentiments and characters, keeping every learned weight."""
        old = self.network
        n_chars = self.featurizer.table_rows["char"]
        if (n_tags, n_classes, n_chars) == (*old.sizes, old.embed.n_chars):
            return
        self._build(self.featurizer, n_tags, n_classes, old.embed.vectors)
        for name, learned in old.named_parameters():
            weight = self.network.get_parameter(name)
            corner = tuple(slice(size) for size in learned.shape)
            weight.data[corner] = learned.data
            if learned.grad is not None:
                weight.grad = torch.zeros_like(weight)
                weight.grad[corner] = learned.grad

    def to_bytes(self) -> bytes:
        tensors = {}
        if self.is_built:
            arrays = self.featurizer.to_arrays()
            tensors = {f"features.{name}": torch.tensor(array) for name, array in arrays.items()}
            tensors |= {f"network.{name}": t.cpu() for name, t in self.network.state_dict().items()}
        return safetensors.torch.save(tensors)

    def from_bytes(self, data: bytes) -> TaggerShim:
        if tensors := safetensors.torch.load(data):
            arrays = {name: t.numpy() for name, t in under("features.", tensors).items()}
            featurizer = Featurizer.from_arrays(self.blueprint.segmenter, arrays)
            weights = under("network.", tensors)
            if "head.read.bias" in weights and self.blueprint.head_width:
                # Whatever the config says: `add_pipe` alone may give another default.
                self.blueprint = replace(self.blueprint, head_width=len(weights["head.read.bias"]))
                if "head.votes" not in weights:
                    weights |= _add_votes(weights)
            sizes = len(weights["emit.bias"]), len(weights.get("head.classify.bias", ()))
            self._build(featurizer, *sizes, under("embed.pretrained.", weights))
            self.network.load_state_dict(weights)
        return self

    def _note_change(self) -> None:
        if self.is_built:
            self.network.folded = None

    def _build(
        self, featurizer: Featurizer, n_tags: int, n_classes: int, vectors: Mapping[str, Tensor]
    ) -> None:
        plan = self.blueprint
        embed = Embed(plan.embed, featurizer.table_rows, vectors, self.context_width)
        encoder = plan.make_encoder(embed.parts)
        legal = torch.from_numpy(tags.legal_moves(n_tags))
        transitions = Transitions(legal) if plan.has_crf else NoTransitions(legal)
        if n_classes and plan.head_width is None:
            raise ValueError('This model was trained with model.sentiment = "head".')
        widths = sum(embed.parts.values()), encoder.width, plan.head_width or 0
        head = SpanHead(*widths, n_classes) if n_classes else None
        self.adopt(Network(embed, encoder, transitions, head))
        self._featurizer = featurizer


def _add_votes(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Format 2's head had one classifier. Beside a silent one, it must speak twice as loudly."""
    louder = {name: N_CLASSIFIERS * t for name, t in weights.items() if "head.classify." in name}
    return louder | {"head.votes": torch.zeros(VOTE_ROWS, len(weights["head.classify.bias"]))}


def wrap(blueprint: Blueprint, listener: Listener | None) -> Tagger:
    model = PyTorchWrapper_v3(cast(Network, None), _convert_inputs, _convert_outputs)
    model.shims[0] = TaggerShim(blueprint, listener.get_dim("nO") if listener else 0)
    # The transformer finds its listeners by walking the layers.
    model.layers.extend([listener] if listener else [])
    # `set_dropout_rate` fills this in.
    model.attrs["dropout_rate"] = 0.0
    return model


def shim_of(model: Tagger) -> TaggerShim:
    return cast(TaggerShim, model.shims[0])


def _convert_inputs(model: Tagger, batch: Batch, is_train: bool) -> tuple[ArgsKwargs, Callable]:
    shim = shim_of(model)
    network = shim.network
    if is_train:
        network.dropout.p = model.attrs["dropout_rate"]
    ids = shim.featurizer.ids(batch.stream, network.embed.features)
    found = windows.cover(batch.sentences.tolist(), shim.blueprint.window)
    buckets = map(shim.upload, windows.bucket(found, shim.max_padding))
    context, backprop = _read_context(model, batch.docs, is_train)
    inputs = dict(zip(ids, shim.upload(ids.values()), strict=True)), buckets, context
    return ArgsKwargs(inputs, {}), backprop


def _read_context(
    model: Tagger, docs: Sequence[Doc], is_train: bool
) -> tuple[Tensor | None, Callable]:
    """The transformer's vectors, if there is one, and how to hand their gradient back."""
    if not model.layers:
        return None, lambda _: None
    vectors, backprop = model.layers[0](docs, is_train)
    context = xp2torch(vectors, device=shim_of(model).device).requires_grad_(is_train)
    return context, lambda _: backprop(torch2xp(cast(Tensor, context.grad)))


def _convert_outputs(model: Tagger, pair: Any, is_train: bool) -> tuple[Scores, Callable]:
    batch, (emissions, transitions, states) = pair

    def to_backward_args(gradients: Gradients) -> ArgsKwargs:
        learned = [(output, g.to(output)) for output, g in gradients if output.requires_grad]
        return ArgsKwargs(tuple(zip(*learned, strict=True)), {})

    scores = Scores(batch, emissions, transitions, states, shim_of(model).network.head)
    return scores, to_backward_args

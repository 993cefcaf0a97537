"""The one PyTorchWrapper. It mends what thinc's own shim gets wrong for a model like ours."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import safetensors.torch
import torch
from thinc.api import ArgsKwargs, Model, Optimizer, PyTorchShim, PyTorchWrapper_v3
from thinc.util import get_torch_default_device, torch2xp, xp2torch
from torch import Tensor

from spacy_zh_attn_ner import tags, windows
from spacy_zh_attn_ner.features.featurizer import Featurizer
from spacy_zh_attn_ner.features.pretrained import load_char_vectors, load_word_vectors
from spacy_zh_attn_ner.features.stream import Stream
from spacy_zh_attn_ner.nn.embed import Embed, EmbedSpec
from spacy_zh_attn_ner.nn.encoders import Encoder
from spacy_zh_attn_ner.nn.network import Network

#: Maps a stream to its emissions (position, tag) and the transitions (from, to).
Tagger = Model[Stream, tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Blueprint:
    """All that the config says of a model. The sizes that depend on data come later."""

    embed: EmbedSpec
    make_encoder: Callable[[int], Encoder]
    window: int
    transition_rate: float


class TaggerShim(PyTorchShim):
    """Holds the network and its vocabularies, once `initialize` or loading has built them."""

    _model: Network

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(None)
        self.blueprint = blueprint
        self._featurizer: Featurizer | None = None

    @property
    def is_built(self) -> bool:
        return self._featurizer is not None

    @property
    def featurizer(self) -> Featurizer:
        if self._featurizer is None:
            raise ValueError("The zh_attn_ner model is not built. Call `nlp.initialize()` first.")
        return self._featurizer

    @property
    def network(self) -> Network:
        return self._model

    def initialize(self, char_vectors: str | None, word_vectors: str | None) -> None:
        """Start afresh, with no labels and no learned characters."""
        featurizer, spec, vectors = Featurizer.blank(), self.blueprint.embed, {}
        if word_vectors and spec.word_width:
            words = load_word_vectors(word_vectors)
            vectors["word_vector"] = featurizer.adopt_word_vectors(words, spec.word_width)
        if char_vectors:
            chars = load_char_vectors(char_vectors)
            vectors["char_vector"] = featurizer.adopt_char_vectors(chars, spec.char_width)
        self._build(featurizer, 1, {name: torch.from_numpy(v) for name, v in vectors.items()})

    def grow(self, n_tags: int) -> None:
        """Make room for new tags and characters, keeping every learned weight."""
        old = self.network
        if (n_tags, self.featurizer.table_rows["char"]) == (old.n_tags, old.embed.n_chars):
            return
        self._build(self.featurizer, n_tags, old.embed.vectors)
        for name, weight in self.network.named_parameters():
            learned = old.get_parameter(name)
            corner = tuple(slice(size) for size in learned.shape)
            weight.data[corner] = learned.data
            if learned.grad is not None:
                weight.grad = torch.zeros_like(weight)
                weight.grad[corner] = learned.grad

    def predict(self, inputs: ArgsKwargs) -> Any:
        # The network rests in eval mode, so no thread can switch dropout on under another.
        with torch.no_grad():
            return self.network(*inputs.args)

    def begin_update(self, inputs: ArgsKwargs) -> tuple[Any, Callable[..., Any]]:
        try:
            return super().begin_update(inputs)
        finally:
            self.network.eval()

    def finish_update(self, optimizer: Optimizer) -> None:
        for name, weight in self.network.named_parameters():
            if weight.grad is not None:
                rate = self.blueprint.transition_rate if name.startswith("transitions.") else 1.0
                arrays: Any = torch2xp(weight.data), torch2xp(weight.grad)
                updated, _ = optimizer(self._key(name, weight), *arrays, lr_scale=rate)
                weight.data = xp2torch(updated, device=weight.device)
                weight.grad = None

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the optimizer's averages, which thinc's shim looks for under the wrong keys."""
        weights = dict(self.network.named_parameters()) if self.is_built else {}
        originals = [(weight, weight.data) for weight in weights.values()]
        for name, weight in weights.items():
            if (average := params.get(self._key(name, weight))) is not None:
                weight.data = xp2torch(average, device=weight.device)
        try:
            yield
        finally:
            for weight, original in originals:
                weight.data = original

    def to_bytes(self) -> bytes:
        tensors = {}
        if self.is_built:
            arrays = self.featurizer.to_arrays()
            tensors = {f"features.{name}": torch.tensor(array) for name, array in arrays.items()}
            tensors |= {f"network.{name}": t.cpu() for name, t in self.network.state_dict().items()}
        return safetensors.torch.save(tensors)

    def from_bytes(self, data: bytes) -> "TaggerShim":
        if tensors := safetensors.torch.load(data):
            arrays = {name: t.numpy() for name, t in _under("features.", tensors).items()}
            weights = _under("network.", tensors)
            vectors = _under("embed.pretrained.", weights)
            self._build(Featurizer.from_arrays(arrays), len(weights["emit.bias"]), vectors)
            self.network.load_state_dict(weights)
        return self

    def _build(self, featurizer: Featurizer, n_tags: int, vectors: Mapping[str, Tensor]) -> None:
        embed = Embed(self.blueprint.embed, featurizer.table_rows, vectors)
        encoder = self.blueprint.make_encoder(embed.width)
        network = Network(embed, encoder, torch.from_numpy(tags.legal_moves(n_tags)))
        self._model = network.to(get_torch_default_device()).eval()
        self._featurizer = featurizer

    def _key(self, name: str, weight: Tensor) -> tuple[int, str]:
        # The shape is part of the key, so a grown tensor gets fresh optimizer state.
        return self.id, f"{name}{tuple(weight.shape)}"


def wrap(blueprint: Blueprint) -> Tagger:
    model = PyTorchWrapper_v3(cast(Network, None), _convert_inputs, _convert_outputs)
    model.shims[0] = TaggerShim(blueprint)
    # `set_dropout_rate` fills this in.
    model.attrs["dropout_rate"] = 0.0
    return model


def shim_of(model: Tagger) -> TaggerShim:
    return cast(TaggerShim, model.shims[0])


def _convert_inputs(model: Tagger, stream: Stream, is_train: bool) -> tuple[ArgsKwargs, Callable]:
    shim = shim_of(model)
    network, device = shim.network, shim.device
    if is_train:
        network.dropout.p = model.attrs["dropout_rate"]
    ids = shim.featurizer.ids(stream, network.embed.features)
    buckets = windows.bucket(list(windows.split(stream.text, shim.blueprint.window)))
    inputs = (
        {name: torch.as_tensor(values, device=device) for name, values in ids.items()},
        ([torch.as_tensor(array, device=device) for array in bucket] for bucket in buckets),
    )
    return ArgsKwargs(inputs, {}), lambda d_inputs: None


def _convert_outputs(model: Tagger, stream_and_scores: Any, is_train: bool) -> tuple[Any, Callable]:
    _, scores = stream_and_scores

    def to_backward_args(gradients: tuple[Tensor, Tensor]) -> ArgsKwargs:
        on_device = [gradient.to(score) for gradient, score in zip(gradients, scores, strict=True)]
        return ArgsKwargs((scores,), {"grad_tensors": on_device})

    return scores, to_backward_args


def _under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

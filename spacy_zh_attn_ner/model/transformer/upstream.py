"""The model of the `transformer` pipe.

The stock one reads a whole doc in one pass, aligns pieces to tokens and not to characters, and
switches dropout on under other threads.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import safetensors.torch
import torch
from spacy.tokens import Doc
from thinc.api import ArgsKwargs, Model, PyTorchWrapper_v3
from thinc.util import torch2xp, xp2torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from spacy_zh_attn_ner.doc.tokenizer import texts_of
from spacy_zh_attn_ner.features.folding import Folding
from spacy_zh_attn_ner.files.hub import MIRROR_ADVICE, cache_first
from spacy_zh_attn_ner.model.shim import LazyShim, has_bfloat16, with_prefix
from spacy_zh_attn_ner.model.transformer.listener import CharacterBatch
from spacy_zh_attn_ner.model.transformer.wordpieces import WordPieceEncoder, encoder_folding
from spacy_zh_attn_ner.nn.contextual import ContextualEncoder
from spacy_zh_attn_ner.util.errors import SetupError
from spacy_zh_attn_ner.util.versions import MODEL_FORMAT, require_format

# RoBERTa's positions start at 2.
RESERVED_POSITIONS = 2


@dataclass(frozen=True)
class UpstreamConfig:
    """The settings of `zh_attn_ner.Upstream.v1`."""

    name: str
    width: int
    window: int
    frozen_layers: int
    rate: float
    mixed_precision: bool
    #: None keeps what the encoder has.
    layers: int | None
    dropout: float | None


class UpstreamShim(LazyShim):
    """Holds the pretrained encoder and its tokenizer."""

    cpu_padding = 40

    def __init__(self, architecture: UpstreamConfig) -> None:
        super().__init__()
        self.architecture = architecture

    @property
    def device(self) -> torch.device:
        return self._model.project.weight.device

    def rate_of(self, name: str) -> float:
        return self.architecture.rate if name.startswith("encoder.") else 1.0

    def wants_bfloat16(self) -> bool:
        return self.architecture.mixed_precision

    def trade_precision_for_speed(self) -> None:
        if has_bfloat16(self.device):
            self._model.encoder.to(torch.bfloat16)

    def initialize(self) -> None:
        try:
            encoder, wordpieces = cache_first(self._load)
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise SetupError(
                f"Cannot read the encoder '{self.architecture.name}': {error}\n{MIRROR_ADVICE}\n"
                "Name a Hugging Face encoder or its folder with --paths.encoder PATH.\n"
                'In the project: --vars.overrides "paths.encoder=PATH".'
            ) from None
        self._build(encoder, wordpieces)

    def _load(self, **options: Any) -> tuple[PreTrainedModel, WordPieceEncoder]:
        name, layers = self.architecture.name, self.architecture.layers
        config = AutoConfig.from_pretrained(name, **options)
        if layers and layers > (most := config.num_hidden_layers):
            raise ValueError(f"it has {most} layers, so it cannot keep {layers}")
        config.update({"num_hidden_layers": layers} if layers else {})
        # With kernels, it would ask the Hub for code when it reaches a GPU.
        encoder = AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, use_kernels=False, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(name, **options).backend_tokenizer
        wordpieces = WordPieceEncoder(tokenizer.to_str(), encoder_folding())
        if not wordpieces.reads_chinese():
            raise OSError("its tokenizer is missing, or turns all Chinese into unknowns")
        return encoder, wordpieces

    def to_bytes(self) -> bytes:
        tensors = {}
        if self.is_built:
            # Cloned, since some encoders share a tensor between layers.
            weights = self._model.state_dict().items()
            tensors = {f"network.{name}": t.cpu().clone().contiguous() for name, t in weights}
            tensors["format_version"] = torch.tensor(MODEL_FORMAT)
            tensors["config"] = _from_text(self._model.encoder.config.to_json_string(False))
            tensors["tokenizer"] = _from_text(self.wordpieces.tokenizer_json)
            tensors["folding"] = torch.tensor(self.wordpieces.folding.pairs)
        return safetensors.torch.save(tensors)

    def from_bytes(self, data: bytes) -> UpstreamShim:
        if tensors := safetensors.torch.load(data):
            require_format("The transformer", int(tensors["format_version"]), MODEL_FORMAT)
            config = AutoConfig.for_model(**json.loads(_to_text(tensors["config"])))
            wordpieces = WordPieceEncoder(
                _to_text(tensors["tokenizer"]), Folding(tensors["folding"].numpy())
            )
            self._build(AutoModel.from_config(config, dtype=torch.float32), wordpieces)
            self._model.load_state_dict(with_prefix("network.", tensors))
        return self

    def _build(self, encoder: PreTrainedModel, wordpieces: WordPieceEncoder) -> None:
        architecture, config = self.architecture, encoder.config
        self.adopt(
            ContextualEncoder(
                encoder, config.hidden_size, architecture.width, architecture.frozen_layers
            )
        )
        for module in encoder.modules():
            if isinstance(module, torch.nn.Dropout) and architecture.dropout is not None:
                module.p = architecture.dropout
        self.wordpieces = wordpieces
        # Not the tokenizer's `model_max_length`, which many checkpoints leave at 1e30.
        positions = getattr(config, "max_position_embeddings", 0) - RESERVED_POSITIONS
        self.window = min(architecture.window, positions) if positions > 0 else architecture.window


def wrap_upstream(architecture: UpstreamConfig) -> Model[Sequence[Doc], CharacterBatch]:
    wrapper = PyTorchWrapper_v3(cast(ContextualEncoder, None), _convert_inputs, _convert_outputs)
    wrapper.shims[0] = UpstreamShim(architecture)
    return Model(
        "transformer", _forward, init=_init, layers=[wrapper], dims={"nO": architecture.width}
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    cast(UpstreamShim, model.layers[0].shims[0]).initialize()


def _forward(model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[CharacterBatch, Callable]:
    vectors, backprop = model.layers[0](texts_of(docs), is_train)
    return CharacterBatch(docs, vectors), backprop


def _convert_inputs(model: Model, texts: list[str], is_train: bool) -> tuple[ArgsKwargs, Callable]:
    shim = cast(UpstreamShim, model.shims[0])
    if not shim.is_built:
        raise ValueError("The transformer is not built. Call `nlp.initialize()` first.")
    pieces = shim.wordpieces.read(texts)
    buckets = map(shim.upload, shim.wordpieces.bucket(pieces, shim.window, shim.max_padding))
    inputs = buckets, len(pieces.ids), *shim.upload([pieces.rows])
    return ArgsKwargs(inputs, {}), lambda _: None


def _convert_outputs(model: Model, texts_and_vectors: Any, is_train: bool) -> tuple[Any, Callable]:
    _, vectors = texts_and_vectors

    def to_backward_args(gradient: Any) -> ArgsKwargs:
        # Texts with no piece at all leave nothing to differentiate.
        outputs = [vectors] if vectors.requires_grad else []
        return ArgsKwargs((outputs,), {"grad_tensors": [xp2torch(gradient)] * len(outputs)})

    return torch2xp(vectors.detach()), to_backward_args


def _from_text(text: str) -> Tensor:
    return torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)


def _to_text(data: Tensor) -> str:
    return data.numpy().tobytes().decode()

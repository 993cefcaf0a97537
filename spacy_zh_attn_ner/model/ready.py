"""The ready pipeline's vectors and weights, from which a new model can start."""

import re

import safetensors.torch
import torch
from torch import Tensor

from spacy_zh_attn_ner import READY_WEIGHTS
from spacy_zh_attn_ner.features.featurizer import CharIndex
from spacy_zh_attn_ner.features.words import WordIndex
from spacy_zh_attn_ner.model.shim import with_prefix
from spacy_zh_attn_ner.nn.network import Network

#: Where its character vectors came from, so they can stand in for that download.
READY_CHAR_SOURCE = "google-bert/bert-base-chinese"
_CHARS = "embed.learned.char"
# Every member of an ensemble starts from the one encoder.
_MEMBER = re.compile(r"members\.\d+\.")


class ReadyTensors:
    """The saved tensors. They are always in the current format, so they need no migration."""

    def __init__(self) -> None:
        tensors = safetensors.torch.load_file(READY_WEIGHTS)
        arrays = {name: t.numpy() for name, t in with_prefix("features.", tensors).items()}
        self.chars = CharIndex(arrays["chars"])
        self.vector_chars = CharIndex(arrays["vector_chars"])
        self.vector_words = WordIndex(arrays["word_hashes"], arrays["word_rows"])
        self._vectors = with_prefix("network.embed.pretrained.", tensors)
        #: The weights that do not depend on the labels or the gazetteer.
        self.weights = _shared(with_prefix("network.", tensors))

    def vectors(self, name: str, width: int) -> Tensor:
        """A pretrained table, cut or padded to `width`. Its first columns matter most."""
        table = self._vectors[name]
        return torch.nn.functional.pad(table, (0, width - table.shape[1]))

    def fits(self, network: Network) -> bool:
        """Whether the network has this embedding and encoder, whatever it adds to them."""
        own, shapes = _shapes(_shared(network.state_dict())), _shapes(self.weights)
        word_width = self._vectors["word_vector"].shape[1]
        return shapes.items() <= own.items() and network.embed.parts.get("word") == word_width

    def copy_to(self, network: Network) -> frozenset[str]:
        """Sets the weights, and returns their names. Those for further features are zero."""
        sources = {name: _MEMBER.sub("", name) for name, _ in network.named_parameters()}
        copied = frozenset(name for name, source in sources.items() if source in self.weights)
        for name in copied:
            own, weight = network.get_parameter(name).data.zero_(), self.weights[sources[name]]
            own[tuple(map(slice, weight.shape))] = weight
        return copied


def _shared(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    prefixes = "embed.learned.", "embed.gap.", "encoder."
    return {_MEMBER.sub("", name): w for name, w in weights.items() if name.startswith(prefixes)}


def _shapes(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    """Without the sizes that grow with the vocabulary, or with further features."""
    shapes = {name: w.shape[:1] if "weight_ih" in name else w.shape for name, w in weights.items()}
    return shapes | {_CHARS: shapes[_CHARS][1:]}

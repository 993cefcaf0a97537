"""A pretrained Hugging Face encoder that gives a narrow vector for each character."""

import re
from collections.abc import Iterable
from functools import partial

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

# Past this many pieces, training recomputes each bucket's activations instead of keeping them.
KEPT_PIECES = 2048

_LAYER_NUMBER = re.compile(r"\b(\d+)\.")


class ContextualEncoder(nn.Module):
    """A pretrained encoder, and a projection of its output to `width`.

    The embedding tables and the lowest `frozen_layers` layers stay as they were pretrained.
    """

    def __init__(self, encoder: nn.Module, hidden: int, width: int, frozen_layers: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.project = nn.Linear(hidden, width)
        weights = dict(encoder.named_parameters())
        layers = {name: int(found[1]) for name in weights if (found := _LAYER_NUMBER.search(name))}
        # The top half always learns, in a shallow encoder too, or one whose layers share weights.
        frozen_layers = min(frozen_layers, len(set(layers.values())) // 2)
        for name, weight in weights.items():
            is_low = layers.get(name, frozen_layers) < frozen_layers
            if is_low or "embeddings" in name or "pooler" in name:
                weight.requires_grad = False

    def forward(
        self, buckets: Iterable[tuple[Tensor, Tensor, Tensor, Tensor]], n_pieces: int, rows: Tensor
    ) -> Tensor:
        """Read each bucket of windows, and stitch the vectors together.

        buckets: ids and mask, each (batch, length); the flat indices of the output cells, and
            the piece in each
        rows: (offset,), each character's piece, or `n_pieces` if it has none
        Returns: (offset, width)
        """
        read = self._read
        if self.training and n_pieces > KEPT_PIECES:
            read = partial(checkpoint, self._read, use_reentrant=False)
        vectors = self.project.weight.new_zeros(n_pieces + 1, self.project.out_features)
        for ids, mask, outputs, pieces in buckets:
            vectors[pieces] = read(ids, mask).flatten(0, 1)[outputs].float()
        return nn.functional.embedding(rows, vectors)

    def _read(self, ids: Tensor, mask: Tensor) -> Tensor:
        hidden = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.project(hidden.float())

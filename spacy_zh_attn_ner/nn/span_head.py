"""A classifier that reads a span and the text around it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

# How many characters it reads on each side of a span, and how many clauses it tells apart there.
REACH = 96
CLAUSES = 4
# How fast each attention head loses interest with distance, in logits a character.
SLOPES = (0.25, 0.08, 0.03, 0.0)


class Context(NamedTuple):
    """Leftward from each span's first character, then rightward from its last."""

    ends: Tensor  # (span, side): positions
    #: The rest are (span, length). Padding repeats a position, at an infinite distance.
    positions: Tensor
    distances: Tensor
    #: How many clauses away it lies, up to `CLAUSES - 1`, plus `CLAUSES` on the right.
    clauses: Tensor


class SpanHead(nn.Module):
    """`to_states` narrows each position while it is at hand. Spans are judged once known."""

    slopes: Tensor

    def __init__(self, embed_width: int, encoder_width: int, width: int, n_classes: int) -> None:
        super().__init__()
        self.width = width
        self.read = nn.Linear(encoder_width, width)
        self.read_words = nn.Linear(embed_width, width, bias=False)
        self.clause = nn.Parameter(torch.zeros(2 * CLAUSES, width))
        self.query = nn.Linear(2 * width, len(SLOPES) * width)
        self.hidden = nn.Linear((3 + len(SLOPES)) * width, width)
        self.classify = nn.Linear(width, n_classes)
        self.register_buffer("slopes", torch.tensor(SLOPES), persistent=False)

    def to_states(self, h: Tensor, words: Tensor) -> Tensor:
        """h: from the encoder. words: from `read_words`"""
        # Most plain ReLUs would die at the rates that suit the tagger.
        return nn.functional.leaky_relu(self.read(h) + words, 0.2)

    def forward(self, states: Tensor, context: Context) -> Tensor:
        """states: (position, width). Returns: logits (span, class)"""
        look_up = nn.functional.embedding
        ends = look_up(context.ends, states).flatten(1)
        around = look_up(context.positions, states).add_(look_up(context.clauses, self.clause))
        query = self.query(ends).unflatten(1, (len(SLOPES), -1)) / self.width**0.5
        distances = context.distances[:, None]
        fading = torch.where(distances.isinf(), distances, self.slopes[:, None] * distances)
        weights = (query @ around.mT - fading).softmax(-1)
        summary = torch.cat([ends, around.amax(dim=1), (weights @ around).flatten(1)], dim=1)
        return self.classify(self.hidden(summary).tanh())

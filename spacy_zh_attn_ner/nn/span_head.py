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
    """Each is (span, side, distance): left from its first character, right from its last."""

    positions: Tensor
    mask: Tensor
    #: How many clauses away each position lies, up to `CLAUSES - 1`.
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
        positions, mask, clauses = context
        around = nn.functional.embedding(positions, states)
        ends = around[:, :, 0].flatten(1)
        sides = CLAUSES * torch.arange(2, device=states.device)[:, None]
        around = (around + nn.functional.embedding(sides + clauses, self.clause)).flatten(1, 2)
        query = self.query(ends).unflatten(1, (len(SLOPES), -1)) / self.width**0.5
        distances = torch.arange(positions.shape[2], device=states.device).repeat(2)
        scores = query @ around.mT - self.slopes[:, None] * distances
        weights = scores.masked_fill(~mask.flatten(1)[:, None], -torch.inf).softmax(-1)
        peaks = around.masked_fill(~mask.flatten(1)[..., None], -torch.inf).amax(dim=1)
        summary = torch.cat([ends, peaks, (weights @ around).flatten(1)], dim=1)
        return self.classify(self.hidden(summary).tanh())

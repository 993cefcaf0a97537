"""Two classifiers that read a span and the text around it. They err in different places."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

# How many characters it reads on each side of a span, and how many clauses it tells apart there.
REACH = 96
CLAUSES = 4
# How fast each attention head loses interest with distance, in logits a character.
SLOPES = (0.25, 0.08, 0.03, 0.0)
# Characters and bigrams share this many rows of votes. The gain lets a rare one learn in time.
VOTE_ROWS = 2**16
VOTE_GAIN = 4.0
N_CLASSIFIERS = 2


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
    #: The weight of a vote, by `Context.clauses`.
    nearness: Tensor

    def __init__(self, embed_width: int, encoder_width: int, width: int, n_classes: int) -> None:
        super().__init__()
        self.width = width
        self.read = nn.Linear(encoder_width, width)
        self.read_words = nn.Linear(embed_width, width, bias=False)
        self.clause = nn.Parameter(torch.zeros(2 * CLAUSES, width))
        self.query = nn.Linear(2 * width, len(SLOPES) * width)
        self.hidden = nn.Linear((3 + len(SLOPES)) * width, width)
        self.classify = nn.Linear(width, n_classes)
        self.votes = nn.Parameter(torch.zeros(VOTE_ROWS, n_classes))
        self.register_buffer("slopes", torch.tensor(SLOPES), persistent=False)
        self.register_buffer("nearness", 0.5 ** torch.arange(CLAUSES).repeat(2), persistent=False)

    def to_states(self, h: Tensor, words: Tensor) -> Tensor:
        """h: from the encoder. words: from `read_words`"""
        # Most plain ReLUs would die at the rates that suit the tagger.
        return nn.functional.leaky_relu(self.read(h) + words, 0.2)

    def to_votes(self, grams: Tensor) -> Tensor:
        """grams: any integers (position, gram). Returns: (position, class)"""
        return nn.functional.embedding_bag(grams % VOTE_ROWS, self.votes, mode="sum")

    def forward(self, states: Tensor, votes: Tensor, context: Context) -> Tensor:
        """states: (position, width). Returns: logits (span, classifier, class)"""
        return torch.stack([self._attend(states, context), self._count(votes, context)], dim=1)

    def _count(self, votes: Tensor, context: Context) -> Tensor:
        """A linear model. It remembers rare phrases, which the narrow states blur."""
        look_up = nn.functional.embedding
        weights = torch.where(context.distances.isinf(), 0, self.nearness.take(context.clauses))
        total = weights[:, None] @ look_up(context.positions, votes)
        return VOTE_GAIN * total[:, 0] / weights.norm(dim=1, keepdim=True)

    def _attend(self, states: Tensor, context: Context) -> Tensor:
        look_up = nn.functional.embedding
        ends = look_up(context.ends, states).flatten(1)
        around = look_up(context.positions, states).add_(look_up(context.clauses, self.clause))
        query = self.query(ends).unflatten(1, (len(SLOPES), -1)) / self.width**0.5
        distances = context.distances[:, None]
        fading = torch.where(distances.isinf(), distances, self.slopes[:, None] * distances)
        weights = (query @ around.mT - fading).softmax(-1)
        summary = torch.cat([ends, around.amax(dim=1), (weights @ around).flatten(1)], dim=1)
        return self.classify(self.hidden(summary).tanh())

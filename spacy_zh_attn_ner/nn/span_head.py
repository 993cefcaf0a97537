"""The sentiment head: two classifiers that read a span and the text around it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, leaky_relu

# How many characters it reads on each side of a span, and how many clauses it tells apart there.
REACH = 96
CLAUSES = 4
# Each attention head's linear bias against distance (ALiBi), in logits a character.
SLOPES = (0.25, 0.08, 0.03, 0.0)
# Characters and bigrams are hashed into this many rows. The gain lets a rare one learn in time.
NGRAM_ROWS = 2**16
NGRAM_GAIN = 4.0
N_CLASSIFIERS = 2


class Context(NamedTuple):
    """The positions leftward from each span's first character, then rightward from its last.

    ends: (span, 2), the first and the last position
    positions, distances: (span, length). Padding repeats a position, at an infinite distance.
    clauses: (span, length), how many clauses away a position lies, up to `CLAUSES - 1`, plus
        `CLAUSES` on the right
    """

    ends: Tensor
    positions: Tensor
    distances: Tensor
    clauses: Tensor


class SpanHead(nn.Module):
    """Attention from the span over narrow states, beside a linear model of character n-grams.

    The two err in different places: the linear model remembers rare phrases that the states blur.
    """

    slopes: Tensor
    #: The weight of an n-gram, by `Context.clauses`.
    clause_weights: Tensor

    def __init__(self, embed_width: int, encoder_width: int, width: int, n_classes: int) -> None:
        super().__init__()
        self.width = width
        self.project_hidden = nn.Linear(encoder_width, width)
        self.project_embedding = nn.Linear(embed_width, width, bias=False)
        self.clause = nn.Parameter(torch.zeros(2 * CLAUSES, width))
        self.query = nn.Linear(2 * width, len(SLOPES) * width)
        self.hidden = nn.Linear((3 + len(SLOPES)) * width, width)
        self.classify = nn.Linear(width, n_classes)
        self.ngrams = nn.Parameter(torch.zeros(NGRAM_ROWS, n_classes))
        self.register_buffer("slopes", torch.tensor(SLOPES), persistent=False)
        halving = 0.5 ** torch.arange(CLAUSES).repeat(2)
        self.register_buffer("clause_weights", halving, persistent=False)

    def to_states(self, hidden: Tensor, embedded: Tensor) -> Tensor:
        """The narrow state of each position, which is kept until the spans are known.

        hidden: (position, encoder width)
        embedded: (position, embedding width)
        Returns: (position, width)
        """
        return self.activate(self.project_hidden(hidden) + self.project_embedding(embedded))

    @staticmethod
    def activate(projected: Tensor) -> Tensor:
        # Most plain ReLUs would die at the rates that suit the tagger.
        return leaky_relu(projected, 0.2)

    def score_ngrams(self, hashes: Tensor) -> Tensor:
        """The summed logits of the n-grams that start at each position.

        hashes: (position, n-gram)
        Returns: (position, class)
        """
        return embedding_bag(hashes % NGRAM_ROWS, self.ngrams, mode="sum")

    def forward(self, states: Tensor, ngram_logits: Tensor, context: Context) -> Tensor:
        """The logits of each classifier.

        states: (position, width)
        ngram_logits: (position, class)
        Returns: (span, classifier, class)
        """
        logits = self._attend(states, context), self._pool_ngrams(ngram_logits, context)
        return torch.stack(logits, dim=1)

    def _pool_ngrams(self, ngram_logits: Tensor, context: Context) -> Tensor:
        weights = torch.where(context.distances.isinf(), 0, self.clause_weights[context.clauses])
        total = weights[:, None] @ embedding(context.positions, ngram_logits)
        return NGRAM_GAIN * total[:, 0] / weights.norm(dim=1, keepdim=True)

    def _attend(self, states: Tensor, context: Context) -> Tensor:
        ends = embedding(context.ends, states).flatten(1)
        around = embedding(context.positions, states).add_(embedding(context.clauses, self.clause))
        query = self.query(ends).unflatten(1, (len(SLOPES), -1)) / self.width**0.5
        distances = context.distances[:, None]
        bias = torch.where(distances.isinf(), distances, self.slopes[:, None] * distances)
        weights = (query @ around.mT - bias).softmax(-1)
        summary = torch.cat([ends, around.amax(dim=1), (weights @ around).flatten(1)], dim=1)
        return self.classify(self.hidden(summary).tanh())

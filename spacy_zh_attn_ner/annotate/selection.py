"""Selects the texts most worth labelling from a stream: uncertain, and unlike each other."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spacy.language import Language

from spacy_zh_attn_ner.annotate.duplicates import DistinctTexts
from spacy_zh_attn_ner.annotate.fields import Fields, Row
from spacy_zh_attn_ner.annotate.loading import recognizers_of
from spacy_zh_attn_ner.annotate.uncertainty import Uncertainties
from spacy_zh_attn_ner.features.folding import Folding

# What opening a text costs its labeller, in characters. Without it the shortest texts would win.
OVERHEAD = 50
# What a name is worth, by the number of selected texts that have it. After these it is worth none.
DISCOUNTS = (1.0, 0.5, 0.25)
# For each text asked for: how many are held at most, and how many are kept when there are so many.
HELD, KEPT = 10, 2


class Candidate(NamedTuple):
    """A row that may be selected."""

    row: Row
    text: str
    uncertainties: Uncertainties

    def worth(self, seen: Counter[str]) -> float:
        """Its uncertainty for each character to read, given how often each name is selected."""
        fresh = (name for name in self.uncertainties if seen[name] < len(DISCOUNTS))
        total = sum(self.uncertainties[name] * DISCOUNTS[seen[name]] for name in fresh)
        return total / (len(self.text) + OVERHEAD)


def select_rows(nlp: Language, fields: Fields, measured: Iterable[bytes], count: int) -> list[Row]:
    """Selects input rows, given the lines of JSON that `measure_rows` made of them."""
    candidates = (
        Candidate(each["row"], fields.text_of(each["row"]), each["uncertainties"])
        for each in map(json.loads, measured)
    )
    folding = recognizers_of(nlp)[-1].shim.featurizer.folding
    return [candidate.row for candidate in select(candidates, count, folding)]


def select(candidates: Iterable[Candidate], count: int, folding: Folding) -> list[Candidate]:
    """At most `count` candidates, the best first. It holds `HELD * count` of them at a time."""
    held: list[Candidate] = []
    for candidate in candidates:
        held.append(candidate)
        if len(held) == HELD * count:
            # By the same rule as at the end, so that reposts cannot crowd out everything else.
            held = _take_greedily(held, KEPT * count, folding)
    return _take_greedily(held, count, folding)


def _take_greedily(held: Sequence[Candidate], count: int, folding: Folding) -> list[Candidate]:
    """Takes the candidate that is worth most, again and again. Of equals it takes the first."""
    taken: list[Candidate] = []
    seen: Counter[str] = Counter()
    texts = DistinctTexts(folding)
    queue = sorted((-candidate.worth(seen), index) for index, candidate in enumerate(held))
    while queue and len(taken) < count:
        priority, index = heapq.heappop(queue)
        candidate = held[index]
        # Worth only falls, so only the head of the queue need be brought up to date.
        if (current := -candidate.worth(seen)) > priority:
            heapq.heappush(queue, (current, index))
        elif texts.add(candidate.text):
            taken.append(candidate)
            seen.update(candidate.uncertainties.keys())
    return taken

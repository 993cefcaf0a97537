"""Fit the length of training, its batches, its evaluations and its rates to the corpus."""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import dot_to_object, registry, resolve_dot_names

from spacy_zh_attn_ner.doc.gold import read_gold
from spacy_zh_attn_ner.evaluation.scorer import watch_scores

# Larger batches than this many times the config's are no faster on a CPU.
MAX_BATCH_GROWTH = 4
# As many examples as spaCy itself reads of a stream to initialize.
STREAM_SAMPLE = 100


@dataclass(frozen=True)
class SizeSchedule:
    """For `[initialize.after_init]`: fills in `max_steps` and `eval_frequency` where they are 0."""

    scale: float
    min_steps: int
    evaluations: int
    long_run: int

    def __call__(self, nlp: Language) -> None:
        config = nlp.config.interpolate()
        asked = config["training"]
        if dot_to_object(config, asked["train_corpus"]).get("path", "") is None:
            return  # There is no corpus: the program runs its own loop.
        training, epochs = nlp.config["training"], asked["max_epochs"]
        if nlp.disabled:  # A sourced component, whose `initialize` would have done this.
            examples = itertools.islice(_read_corpus(nlp), STREAM_SAMPLE if epochs < 0 else None)
            watch_scores(nlp, list(map(read_gold, examples)))
        if epochs > 0:
            steps = min(epochs * _count_batches(nlp), asked["max_steps"] or sys.maxsize)
        else:
            steps = asked["max_steps"] or self._plan(nlp, asked)
        frequency = min(steps, asked["eval_frequency"] or max(1, steps // self.evaluations))
        # spaCy has no final evaluation, so training must end on a regular one, not on an epoch.
        steps -= steps % frequency
        training.update(max_steps=steps, eval_frequency=frequency, max_epochs=min(epochs, 0))
        # Not a ${reference} in the config: `nlp.create_optimizer` would not resolve it.
        rate = training["optimizer"].get("learn_rate")
        if isinstance(rate, dict) and "total_steps" in rate:
            rate["total_steps"] = steps

    def _plan(self, nlp: Language, asked: dict[str, Any]) -> int:
        """A larger corpus needs more steps but fewer passes, larger batches and a lighter hand."""
        batches = _count_batches(nlp)
        steps = max(self.min_steps, self.scale * batches**0.75)
        if (excess := steps / self.long_run) > 1:
            _relax(nlp, asked, 1 / excess)
        if excess >= 2 and isinstance(size := asked["batcher"].get("size"), int):
            nlp.config["training"]["batcher"]["size"] = min(MAX_BATCH_GROWTH, int(excess)) * size
            steps *= _count_batches(nlp) / batches
        return self.evaluations * math.ceil(steps / self.evaluations)


def _relax(nlp: Language, asked: dict[str, Any], factor: float) -> None:
    """Weight decay and swapping stand in for data. On a large corpus they only blur it."""
    if "L2" in asked["optimizer"]:
        nlp.config["training"]["optimizer"]["L2"] = factor * asked["optimizer"]["L2"]
    for _, pipe in nlp.pipeline:
        if hasattr(pipe, "swap_rate"):
            # Not in the config, or it would hold for whoever trains this model further.
            pipe.swap_rate *= factor


def _read_corpus(nlp: Language) -> Iterable[Example]:
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    return corpus(nlp)


def _count_batches(nlp: Language) -> int:
    batcher = registry.resolve({"batcher": nlp.config.interpolate()["training"]["batcher"]})
    return max(1, sum(1 for _ in batcher["batcher"](_read_corpus(nlp))))


def make_size_schedule(
    scale: float, min_steps: int, evaluations: int, long_run: int
) -> Callable[[Language], None]:
    return SizeSchedule(scale, min_steps, evaluations, long_run)


def warmup_decay(peak: float, total_steps: int, warmup: float, floor: float) -> Iterator[float]:
    """Rises to `peak` over the first `warmup` of the steps, then falls to `floor * peak`.

    It stays there, so a loop that runs longer still learns. With no `total_steps` it is constant.
    """
    for step in range(1, total_steps + 1):
        progress = step / total_steps
        share = progress / warmup if progress <= warmup else (1 - progress) / (1 - warmup)
        yield peak * max(share, floor)
    yield from itertools.repeat(peak * floor if total_steps else peak)

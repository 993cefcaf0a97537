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
from spacy_zh_attn_ner.evaluation.scorer import add_score_weights
from spacy_zh_attn_ner.model.wrapper import HEAD_RATE, PRETRAINED_RATE, TaggerShim

# Larger batches than this many times the config's are no faster on a CPU.
MAX_BATCH_GROWTH = 4
# As many examples as spaCy itself reads of a stream to initialize.
STREAM_SAMPLE = 100
# An n-gram's weight starts at zero, and Adam moves it by about the learning rate at each step.
# So it needs the steps times its peak rate to reach this, whatever suits the other weights.
NGRAM_DISTANCE = 9.0
MAX_NGRAM_RATE = 16.0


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
            add_score_weights(nlp, golds := list(map(read_gold, examples)))
            for name, pipe in nlp.components:
                if hasattr(pipe, "scheme") and name not in asked["frozen_components"]:
                    pipe.nest_if_needed(golds)  # type: ignore[attr-defined]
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
            _set_ngram_rate(nlp, steps * asked["optimizer"]["learn_rate"].get("peak", 1))

    def _plan(self, nlp: Language, asked: dict[str, Any]) -> int:
        """The number of steps. A large corpus also gets larger batches and less regularisation."""
        batches = _count_batches(nlp)
        steps = max(self.min_steps, self.scale * batches**0.75)
        if (excess := steps / self.long_run) > 1:
            _reduce_regularisation(nlp, asked, 1 / excess)
        if excess >= 2 and isinstance(size := asked["batcher"].get("size"), int):
            nlp.config["training"]["batcher"]["size"] = min(MAX_BATCH_GROWTH, int(excess)) * size
            steps *= _count_batches(nlp) / batches
        return self.evaluations * math.ceil(steps / self.evaluations)


def _reduce_regularisation(nlp: Language, asked: dict[str, Any], factor: float) -> None:
    """Eases what helps a small corpus and hurts a large one: decay, swapping, a slow encoder."""
    if "L2" in asked["optimizer"]:
        nlp.config["training"]["optimizer"]["L2"] = factor * asked["optimizer"]["L2"]
    for _, pipe in nlp.pipeline:
        if hasattr(pipe, "swap_rate"):
            # Not in the config, or it would hold for whoever trains this model further.
            pipe.swap_rate *= factor
        if isinstance(shim := getattr(pipe, "shim", None), TaggerShim):
            shim.pretrained_rate = min(1.0, PRETRAINED_RATE / factor)


def _set_ngram_rate(nlp: Language, distance: float) -> None:
    """Speeds up the n-grams of the sentiment head in a run too short or gentle to teach them."""
    for _, pipe in nlp.components:  # Sourced ones too, which are disabled just now.
        if isinstance(shim := getattr(pipe, "shim", None), TaggerShim) and distance > 0:
            shim.ngram_rate = min(max(NGRAM_DISTANCE / distance, HEAD_RATE), MAX_NGRAM_RATE)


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


@dataclass
class WarmupDecay(Iterator[float]):
    """A rate that rises to `peak` over the first `warmup` of the steps, and then falls.

    It stays at `floor * peak`, so a loop that runs longer still learns. With no `total_steps` it
    is constant. It is no generator, because `n_process` pickles a pipeline's optimizer.
    """

    peak: float
    total_steps: int
    warmup: float
    floor: float
    step: int = 0

    def __next__(self) -> float:
        if not self.total_steps:
            return self.peak
        self.step += 1
        progress = self.step / self.total_steps
        if progress > 1:
            return self.peak * self.floor
        is_rising = progress <= self.warmup
        share = progress / self.warmup if is_rising else (1 - progress) / (1 - self.warmup)
        return self.peak * max(share, self.floor)


def warmup_decay(peak: float, total_steps: int, warmup: float, floor: float) -> Iterator[float]:
    return WarmupDecay(peak, total_steps, warmup, floor)

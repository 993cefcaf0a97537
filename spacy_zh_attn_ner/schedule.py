"""Fit the length of training, its evaluations and its learning rate to the corpus."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from spacy.language import Language
from spacy.util import dot_to_object, registry, resolve_dot_names
from thinc.api import Config


@dataclass(frozen=True)
class SizeSchedule:
    """For `[initialize.after_init]`: fills in `max_steps` and `eval_frequency` where they are 0."""

    scale: float
    min_steps: int
    evaluations: int
    decay_steps: int

    def __call__(self, nlp: Language) -> None:
        config = nlp.config.interpolate()
        asked = config["training"]
        if dot_to_object(config, asked["train_corpus"]).get("path", "") is None:
            return  # There is no corpus: the program runs its own loop.
        steps = self._count_steps(asked["max_steps"], asked["max_epochs"], config, nlp)
        frequency = min(steps, asked["eval_frequency"] or max(1, steps // self.evaluations))
        # spaCy has no final evaluation, so training must end on a regular one, not on an epoch.
        steps -= steps % frequency
        training = nlp.config["training"]
        training.update(
            max_steps=steps, eval_frequency=frequency, max_epochs=min(asked["max_epochs"], 0)
        )
        optimizer = training["optimizer"]
        if not asked["max_steps"] and "L2" in optimizer:
            # Decay adds up over steps: in a long run it would erase what rare characters learn.
            optimizer["L2"] = asked["optimizer"]["L2"] * min(1.0, self.decay_steps / steps)
        # Not a ${reference} in the config: `nlp.create_optimizer` would not resolve it.
        rate = optimizer.get("learn_rate")
        if isinstance(rate, dict) and "total_steps" in rate:
            rate["total_steps"] = steps

    def _count_steps(self, max_steps: int, max_epochs: int, config: Config, nlp: Language) -> int:
        if max_steps and max_epochs <= 0:
            return max_steps
        (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
        batcher = registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
        batches = max(1, sum(1 for _ in batcher(corpus(nlp))))
        if max_epochs > 0:
            return min(max_epochs * batches, max_steps or max_epochs * batches)
        # A larger corpus needs more steps, but fewer passes.
        planned = max(self.min_steps, self.scale * batches**0.75)
        return self.evaluations * math.ceil(planned / self.evaluations)


def make_size_schedule(
    scale: float, min_steps: int, evaluations: int, decay_steps: int
) -> Callable[[Language], None]:
    return SizeSchedule(scale, min_steps, evaluations, decay_steps)


def warmup_decay(peak: float, total_steps: int, warmup: float, floor: float) -> Iterator[float]:
    """Rises to `peak` over the first `warmup` of the steps, then falls to `floor * peak`.

    It stays there, so a loop that runs longer still learns. With no `total_steps` it is constant.
    """
    for step in range(1, total_steps + 1):
        progress = step / total_steps
        share = progress / warmup if progress <= warmup else (1 - progress) / (1 - warmup)
        yield peak * max(share, floor)
    yield from itertools.repeat(peak * floor if total_steps else peak)

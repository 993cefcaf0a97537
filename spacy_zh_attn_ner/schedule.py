"""Fit the length of training, its evaluations and its learning rate to the corpus."""

import itertools
import math
from collections.abc import Callable, Iterator

from spacy.language import Language
from spacy.util import registry, resolve_dot_names


def make_size_schedule(
    scale: float, min_steps: int, evaluations: int
) -> Callable[[Language], None]:
    """For `[initialize.after_init]`: fills in `max_steps` and `eval_frequency` where they are 0.

    A corpus of n batches trains for `scale * n ** 0.75` steps: a larger one needs more steps,
    but fewer passes.
    """

    def size_schedule(nlp: Language) -> None:
        training = nlp.config["training"]
        config = nlp.config.interpolate()
        steps, epochs = config["training"]["max_steps"], config["training"]["max_epochs"]
        if config["paths"]["train"] is None:  # The program runs its own training loop.
            return
        if not steps or epochs > 0:
            batches = _count_batches(nlp)
            planned = max(min_steps, scale * batches**0.75)
            steps = steps or evaluations * math.ceil(planned / evaluations)
            if epochs > 0:
                # Shuffling moves the batch count a little, and the last step must be reached.
                reachable = max(1, int(0.97 * epochs * batches) - 1)
                steps = min(steps, reachable - reachable % evaluations or reachable)
        training["max_steps"] = steps
        # Not a ${reference} in the config: `nlp.create_optimizer` would not resolve it.
        rate = training["optimizer"].get("learn_rate")
        if isinstance(rate, dict) and "total_steps" in rate:
            rate["total_steps"] = steps
        # spaCy has no final evaluation, so the last step must be one of the regular ones.
        wanted = config["training"]["eval_frequency"] or steps / evaluations
        divisors = (n for n in range(1, steps + 1) if steps % n == 0)
        training["eval_frequency"] = min(divisors, key=lambda n: abs(math.log(n / wanted)))

    return size_schedule


def warmup_decay(peak: float, total_steps: int, warmup: float, floor: float) -> Iterator[float]:
    """Rises to `peak` over the first `warmup` of the steps, then falls to `floor * peak`.

    It stays there, so a loop that runs longer still learns. With no `total_steps` it is constant.
    """
    for step in range(1, total_steps + 1):
        progress = step / total_steps
        share = progress / warmup if progress <= warmup else (1 - progress) / (1 - warmup)
        yield peak * max(share, floor)
    yield from itertools.repeat(peak * floor if total_steps else peak)


def _count_batches(nlp: Language) -> int:
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    batcher = registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
    return sum(1 for _ in batcher(corpus(nlp)))

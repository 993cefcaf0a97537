"""Says when the labelled data is too small for a score to be relied on."""

from typing import Any

from spacy_zh_attn_ner.evaluation.bootstrap import Interval
from spacy_zh_attn_ner.evaluation.scorer import TITLES

# The width alone would not do: a few texts give too narrow an interval, and one of no width at all
# if they have no errors.
MIN_TEXTS, MAX_POINTS = 50, 15
RULE = (
    f"A score needs gold annotation in at least {MIN_TEXTS} texts, "
    f"and a 95% interval that is at most {MAX_POINTS} points wide."
)
_CLASSES = {
    "ents_per_type": "labels",
    "spans_inner_per_type": "inner labels",
    "sentiment_per_type": "sentiments",
}


def is_too_small(interval: Interval) -> bool:
    return interval.support < MIN_TEXTS or 100 * (interval.high - interval.low) > MAX_POINTS


def size_warning(scores: dict[str, Any]) -> str | None:
    """A warning about the data as a whole or, if that is large enough, about parts of it."""
    intervals = scores.get("intervals", {})
    overall = {title: intervals[key] for key, title in TITLES.items() if key in intervals}
    if not overall:
        return None
    if is_too_small(main := next(iter(overall.values()))):
        return (
            "The data is too small to tell how good the model is. "
            f"Its main F1 rests on {main.support} {'text' if main.support == 1 else 'texts'}, "
            f"with an interval of {100 * main.low:.1f} to {100 * main.high:.1f}. {RULE}"
        )
    groups = {f"the F1 of these {noun}": intervals.get(key, {}) for key, noun in _CLASSES.items()}
    sentences = [
        f"The data is too small to tell {what}: {', '.join(names)}."
        for what, group in (groups | {"these scores": overall}).items()
        if (names := [f'"{name}"' for name, each in group.items() if is_too_small(each)])
    ]
    return " ".join([*sentences, RULE]) if sentences else None

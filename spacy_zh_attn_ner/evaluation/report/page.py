"""Renders the report as one HTML page, which has no script and fetches nothing."""

from collections.abc import Collection, Iterator, Sequence
from html import escape
from typing import Any

from spacy_zh_attn_ner.evaluation.bootstrap import Interval, f1_interval
from spacy_zh_attn_ner.evaluation.calibration import confidence_bins, expected_calibration_error
from spacy_zh_attn_ner.evaluation.report import comparison
from spacy_zh_attn_ner.evaluation.report.comparison import NOTHING, OTHER_EDGES, Comparison
from spacy_zh_attn_ner.evaluation.report.markup import chart, table
from spacy_zh_attn_ner.evaluation.report.worst import draw, worst_sentences
from spacy_zh_attn_ner.evaluation.sample_size import is_too_small, size_warning
from spacy_zh_attn_ner.evaluation.scorer import CLASS_TITLES, TITLES

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; max-width: 60em; margin: 2em auto;
       padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.4em } h2 { font-size: 1.15em; margin-top: 2em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em .8em; border-bottom: 1px solid #ddd; text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.wide { overflow-x: auto; margin-bottom: 1em }
.pair { display: flex; flex-wrap: wrap; gap: 0 2em; align-items: center }
dl { display: grid; grid-template-columns: 6em 1fr; align-items: baseline; margin: 0;
     padding: .6em 0; border-top: 1px solid #ddd }
.warning { background: #fff8c5; border-left: 4px solid #d4a72c; padding: .6em 1em }
dt { color: #666 } dd { margin: 0 }
"""
_INTERVAL = "95% interval"
_BOUNDS = _INTERVAL, "Texts", ""


def render(
    title: str,
    scores: dict[str, Any],
    comparisons: Sequence[Comparison],
    seen: Collection[str] | None,
    unfiltered: Sequence[Comparison] | None = None,
) -> str:
    """The report's HTML.

    seen: the case-folded names in the training data, if it is at hand
    unfiltered: the comparisons at a threshold of 0, if the model's own is higher
    """
    sections = {
        "Scores": _scores(scores),
        "Confusions": _confusions(comparisons),
        "Threshold": _threshold(unfiltered or comparisons),
        "Calibration": _calibration(comparisons),
        "Seen and unseen names": _novelty(comparisons, seen),
        "Worst errors": _errors(comparisons),
    }
    if not any(each.wanted or each.found for each in comparisons):  # Sentiment alone was annotated.
        sections = {"Scores": sections["Scores"]}
    body = "\n".join(f"<h2>{name}</h2>{''.join(parts)}" for name, parts in sections.items())
    return (
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>\n{body}</html>"
    )


def _scores(scores: dict[str, Any]) -> Iterator[str]:
    if warning := size_warning(scores):
        yield f'<p class="warning">{escape(warning)}</p>'
    # A user's own scorer gives no intervals.
    if intervals := scores.get("intervals", {}):
        yield (
            "<p>Each F1 has a 95% bootstrap interval, which shows how far the score could move on "
            "other texts of the same kind. It does not cover the luck of the training run.</p>"
        )
    known = [
        (title, float(scores[key]), *_bounds(intervals.get(key)))
        for key, title in TITLES.items()
        if scores.get(key) is not None
    ]
    yield table(["Score", "%", *_BOUNDS], known)
    for key, heading in CLASS_TITLES.items():
        if by_name := scores.get(key):
            own = intervals.get(key, {})
            rows = (
                [name, *(float(prf[part]) for part in "prf"), *_bounds(own.get(name))]
                for name, prf in by_name.items()
            )
            yield table([heading, "Precision", "Recall", "F1", *_BOUNDS], rows)


def _bounds(interval: Interval | None) -> tuple[object, ...]:
    """The cells under `_BOUNDS`."""
    if interval is None:
        return "", "", ""
    return interval, interval.support, "too small to tell" if is_too_small(interval) else ""


def _confusions(comparisons: Sequence[Comparison]) -> Iterator[str]:
    counts = comparison.confusions(comparisons)
    others = [OTHER_EDGES, NOTHING]
    names = [*sorted({name for pair in counts for name in pair}.difference(others)), *others]
    yield "<p>Gold labels go down, and predicted ones across.</p>"
    yield table(["", *names], ([gold, *(counts[gold, x] or "" for x in names)] for gold in names))


def _threshold(comparisons: Sequence[Comparison]) -> Iterator[str]:
    curve = comparison.threshold_curve(comparisons)
    measures = {"Precision": "precision", "Recall": "recall", "F1": "fscore"}
    lines = {
        name: [(t, getattr(s, key)) for t, s in curve.items()] for name, key in measures.items()
    }
    best = max(curve, key=lambda threshold: curve[threshold].fscore)
    shown = sorted({best, 0.0, 0.5, 0.7, 0.9}.intersection(curve))
    rows = (
        [
            f"{t:g}",
            *(getattr(curve[t], key) for key in measures.values()),
            f1_interval([each.score_at(t) for each in comparisons]),
        ]
        for t in shown
    )
    yield f"<p>F1 is highest at {best:g}. Choose a threshold on dev data, not on test data.</p>"
    figures = table(["Threshold", *measures, _INTERVAL], rows)
    yield f'<div class="pair">{chart(lines, "Threshold")}{figures}</div>'


def _calibration(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if not (guesses := [guess for each in comparisons for guess in each.guesses()]):
        yield "<p>The model found no entities, so there is no confidence to check.</p>"
        return
    error = expected_calibration_error(guesses)
    yield (
        f"<p>The expected calibration error is {error:.3f}: on average, the entities' confidence "
        f"is {100 * error:.1f} points away from the share of them that is right.</p>"
    )
    bins = confidence_bins(guesses)
    lines = {
        "Share that is right": [(each.confidence, each.precision) for each in bins],
        "Ideal": [(0.0, 0.0), (1.0, 1.0)],
    }
    figures = table(["Mean confidence", "Right", "Entities"], bins)
    yield f'<div class="pair">{chart(lines, "Confidence")}{figures}</div>'


def _novelty(comparisons: Sequence[Comparison], seen: Collection[str] | None) -> Iterator[str]:
    if seen is None:
        yield "<p>Name the training data with <code>--train</code> to see this.</p>"
        return
    rows = [
        ("Seen" if is_seen else "Unseen", score.tp + score.fn, score.recall if len(score) else "")
        for is_seen, score in comparison.recall_by_novelty(comparisons, seen).items()
    ]
    yield table(["In the training data", "Entities", "Recall"], rows)


def _errors(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if not (worst := worst_sentences(comparisons)):
        yield "<p>There are none.</p>"
    for text, wanted, found in worst:
        yield f'<dl><dt>Gold</dt><dd lang="zh">{draw(text, wanted, False)}</dd>'
        yield f'<dt>Predicted</dt><dd lang="zh">{draw(text, found, True)}</dd></dl>\n'

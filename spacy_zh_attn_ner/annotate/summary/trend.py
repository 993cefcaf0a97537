"""Draws mentions over time, as stacked bars in SVG."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple, Self

from spacy_zh_attn_ner.doc.extensions import NEGATIVE, POSITIVE

MAX_BARS = 60
#: The parts of a bar, from its foot. Each is also a class in the page's style.
TONES = POSITIVE, "other", NEGATIVE
_WIDTH, _HEIGHT, _MARGIN = 640, 90, 18

type ByDay = Mapping[tuple[date, str | None], int]


def tone_of(sentiment: str | None) -> str:
    return sentiment if sentiment in (POSITIVE, NEGATIVE) else "other"


class Timeline(NamedTuple):
    """The period that every chart of a page covers."""

    first: date
    last: date

    @classmethod
    def of(cls, days: Iterable[date]) -> Self | None:
        return cls(min(known), max(known)) if (known := set(days)) else None

    def draw(self, by_day: ByDay) -> str:
        n_days = (self.last - self.first).days + 1
        step = ceil(n_days / MAX_BARS)
        bars: dict[int, Counter[str]] = {}
        for (day, sentiment), count in by_day.items():
            bars.setdefault((day - self.first).days // step, Counter())[tone_of(sentiment)] += count
        top = max((bar.total() for bar in bars.values()), default=1)
        width, parts = _WIDTH / ceil(n_days / step), []
        for n, bar in bars.items():
            parts.append(f"<g><title>{self.first + timedelta(n * step)}: {bar.total():,}</title>")
            y, thickness = float(_MARGIN + _HEIGHT), min(0.85 * width, 40)
            for tone in filter(bar.get, TONES):
                y -= (height := _HEIGHT * bar[tone] / top)
                parts.append(
                    f'<rect class="{tone}" x="{(n + 0.5) * width - thickness / 2:.1f}" '
                    f'y="{y:.1f}" width="{thickness:.1f}" height="{height:.1f}"/>'
                )
            parts.append("</g>")
        foot, period = 2 * _MARGIN + _HEIGHT, "a day" if step == 1 else f"in {step} days"
        return (
            f'<svg viewBox="0 0 {_WIDTH} {foot}" role="img" aria-label="Mentions over time">'
            f'<text y="12">At most {top:,} {period}</text>{"".join(parts)}'
            f'<text y="{foot - 3}">{self.first}</text>'
            f'<text x="{_WIDTH}" y="{foot - 3}" text-anchor="end">{self.last}</text></svg>'
        )

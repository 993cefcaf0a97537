"""Tables and line charts as HTML. All text that goes in is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from spacy_zh_attn_ner.evaluation.bootstrap import Interval

_SIZE, _MARGIN = 260, 42
_COLOURS = ("#1f6feb", "#d1242f", "#1a7f37")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """An HTML table, with floats and intervals shown as percentages."""
    body = "".join(_row(row, "td") for row in rows)
    return f'<div class="wide"><table>{_row(header, "th")}{body}</table></div>'


def _row(cells: Sequence[object], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_format(cell))}</{tag}>" for cell in cells) + "</tr>"


def _format(cell: object) -> str:
    if isinstance(cell, Interval):
        return f"{_format(cell.low)}–{_format(cell.high)}"
    return f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell)


def chart(lines: Mapping[str, Sequence[tuple[float, float]]], x_title: str) -> str:
    """An SVG line chart, whose axes both run from 0 to 1."""
    parts = [_text(0.5, -0.14, x_title)]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts += [_line([(0, tick), (1, tick)], "#ddd"), _line([(tick, 0), (tick, 1)], "#ddd")]
        parts += [_text(tick, -0.07, f"{tick:g}"), _text(-0.08, tick - 0.015, f"{tick:g}")]
    for number, (name, points) in enumerate(lines.items()):
        parts += [
            _line(points, colour := _COLOURS[number]),
            _text((number + 0.5) / len(lines), 1.05, name, colour),
        ]
        parts += [
            f'<circle cx="{x}" cy="{y}" r="2" fill="{colour}"/>' for x, y in map(_to_pixels, points)
        ]
    side = _SIZE + 2 * _MARGIN
    return f'<svg width="{side}" height="{side}" font-size="12" role="img">{"".join(parts)}</svg>'


def _to_pixels(point: tuple[float, float]) -> tuple[float, float]:
    return round(_MARGIN + _SIZE * point[0], 1), round(_MARGIN + _SIZE * (1 - point[1]), 1)


def _line(points: Iterable[tuple[float, float]], colour: str) -> str:
    joined = " ".join(f"{x},{y}" for x, y in map(_to_pixels, points))
    return f'<polyline points="{joined}" fill="none" stroke="{colour}" stroke-width="1.5"/>'


def _text(x: float, y: float, text: str, colour: str = "#555") -> str:
    x, y = _to_pixels((x, y))
    return f'<text x="{x}" y="{y}" fill="{colour}" text-anchor="middle">{escape(text)}</text>'

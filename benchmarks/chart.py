"""The README's chart: F1 against speed."""

from collections.abc import Mapping
from pathlib import Path

CHART = Path("docs/chart.png")


def draw(points: Mapping[str, tuple[float, float]], peer: str) -> None:
    """points: each model's characters a second, and its F1"""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        axes.scatter(*point, s=60, color="#888888" if name == peer else "#0b6bcb", zorder=2)
        axes.annotate(name, point, (7, 0), textcoords="offset points", va="center")
    axes.set(xscale="log", xlabel="Characters a second on one core", ylabel="F1 on Weibo NER")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, dpi=110)

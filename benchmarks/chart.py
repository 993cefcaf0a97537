"""Draw the README's chart of F1 against speed, from the published results.

Run it in the project folder: python benchmarks/chart.py
"""

import re
from pathlib import Path
from statistics import mean

from rows import PEER
from table import PAGE, read_results

CHART = Path("docs/chart.png")
MODELS = ["default", "accurate", "mfpn", "c_ada", "bert", PEER]


def point_of(model: str) -> tuple[float, float]:
    """Its characters a second on the most posts, with its faster backend, and its F1 on Weibo."""
    table = PAGE.read_text("utf-8").partition("<!-- models -->")[2].partition("<!-- /")[0]
    speeds = re.findall(rf"(?m)^\| `{model}`[^|]*\|[^|]*\| ([\d,]+)", table)
    f1 = mean(run["f1"] for run in read_results()[f"weibo-{model}"])
    return max(float(speed.replace(",", "")) for speed in speeds), f1


def draw() -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for model in MODELS:
        name, point = "spaCy's ner" if model == PEER else model, point_of(model)
        axes.scatter(*point, s=60, color="#888888" if model == PEER else "#0b6bcb", zorder=2)
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Characters a second on one core", ylabel="F1 on Weibo NER")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, dpi=110)


if __name__ == "__main__":
    draw()

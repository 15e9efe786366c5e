"""A task's scores, with their intervals, against the paper's."""

import io

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from treekernels.report.tables import TITLES


def plot_scores(scores: pd.DataFrame) -> str:
    """An SVG document."""
    figure = Figure(figsize=(8.5, 1.1 + 0.28 * len(scores)), layout="constrained")
    axes, rows = figure.subplots(), range(len(scores))
    axes.hlines(rows, scores.ci_low, scores.ci_high, color="#1f5fa8", label="95% interval")
    axes.plot(scores.value, rows, "o", color="#1f5fa8", label="this run")
    if scores.paper.notna().any():
        axes.plot(scores.paper, rows, "D", color="#c8571b", fillstyle="none", label="paper")
    axes.set_yticks(rows, scores.model)
    axes.set(xlabel=TITLES[scores.metric[0]], ylim=(len(scores) - 0.5, -0.5))
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "treekernels"}):  # the same bytes on every run
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()

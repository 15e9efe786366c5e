"""A task's scores beside the paper's, and its learning curves."""

import pandas as pd
from matplotlib.figure import Figure

from treekernels.report.charts import svg
from treekernels.report.figures import TITLES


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
    return svg(figure)


def plot_curves(curves: pd.DataFrame, scores: pd.DataFrame, training: int) -> str:
    """The mean and the range over the seeds, and then the model's own score, from all rows."""
    figure = Figure(figsize=(8.5, 4), layout="constrained")
    axes, whole = figure.subplots(), scores.set_index("model").value
    for model, points in curves.groupby("model", sort=False):
        by_size = points.groupby("size").value
        mean = by_size.mean()
        [line] = axes.plot([*mean.index, training], [*mean, whole[model]], "o-", label=model)
        axes.fill_between(
            mean.index, by_size.min(), by_size.max(), color=line.get_color(), alpha=0.15
        )
    sizes = [*sorted(set(curves["size"])), training]
    axes.set(xlabel="training rows", ylabel=TITLES[scores.metric[0]], xscale="log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    return svg(figure)

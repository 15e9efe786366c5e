"""The charts of a run and of an evaluation, each as an SVG document."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from treekernels.report.figures import TITLES
from treekernels.utils.vectors import draw_rows

if TYPE_CHECKING:
    from pandas import DataFrame

BLUE, ORANGE, GREY = "#1f5fa8", "#c8571b", "#999"
MOST_POINTS = 1_500  # in a scatter plot
STEPS = 200  # of a curve


def plot_scores(scores: "DataFrame") -> str:
    """Plot each model's score and interval, beside the paper's."""
    figure = Figure(figsize=(8.5, 1.1 + 0.28 * len(scores)), layout="constrained")
    axes, rows = figure.subplots(), range(len(scores))
    axes.hlines(rows, scores.ci_low, scores.ci_high, color=BLUE, label="95% interval")
    axes.plot(scores.value, rows, "o", color=BLUE, label="this run")
    if scores.paper.notna().any():
        axes.plot(scores.paper, rows, "D", color=ORANGE, fillstyle="none", label="paper")
    axes.set_yticks(rows, scores.model)
    axes.set(xlabel=TITLES[scores.metric[0]], ylim=(len(scores) - 0.5, -0.5))
    return _svg(figure)


def plot_curves(curves: "DataFrame", scores: "DataFrame", training: int) -> str:
    """Plot learning curves: the mean and range over the seeds, up to the score from all rows."""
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
    return _svg(figure)


def plot_calibration(bins: Sequence[tuple[int, float, float]], right: str) -> str:
    """Plot how often each bin of (answers, confidence, rate) is right, with a 95% interval."""
    from scipy.stats import binomtest

    figure, axes = _chart("confidence", f"{right}, in %")
    counts, confidence, rates = zip(*bins, strict=True)
    tests = (binomtest(round(n * rate / 100), n) for n, rate in zip(counts, rates, strict=True))
    low, high = 100 * np.array([test.proportion_ci(method="wilson") for test in tests]).T
    axes.plot([0, 1], [0, 100], "--", color=GREY)
    axes.vlines(confidence, low, high, color=BLUE, alpha=0.4)
    axes.plot(confidence, rates, "o", color=BLUE, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 100))
    return _svg(figure)


def plot_coverage(points: Sequence[tuple[float, float, float]], answers: str) -> str:
    """Plot accuracy against the share answered, from points of (threshold, answered, right)."""
    figure, axes = _chart(f"{answers}, in %", "right among those, in %")
    _, answered, right = zip(*points, strict=True)
    axes.plot(answered, right, "o-", markevery=[0], color=BLUE, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(max(min(right) - 5, 0), 100))
    return _svg(figure)


def plot_scope(points: Sequence[tuple[float, float, float]]) -> str:
    """Plot what withholding costs and catches, from points of (withheld, accuracy, recall)."""
    figure, axes = _chart("recall out of scope, in %", "accuracy in scope, in %")
    _, accuracy, recall = zip(*points, strict=True)
    axes.plot(recall, accuracy, "o-", color=BLUE, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(max(min(accuracy) - 5, 0), 100))
    return _svg(figure)


def plot_predictions(gold: np.ndarray, predicted: np.ndarray) -> str:
    """Plot the gold scores against the predicted ones."""
    figure, axes = _chart("predicted", "gold")
    rows, ends = draw_rows(len(gold), MOST_POINTS, seed=0), [gold.min(), gold.max()]
    axes.plot(ends, ends, "--", color=GREY)
    alpha = 0.25 if len(rows) > 200 else 0.7
    axes.plot(predicted[rows], gold[rows], ".", color=BLUE, alpha=alpha, markeredgewidth=0)
    return _svg(figure)


def plot_errors(errors: np.ndarray) -> str:
    """Plot the share of rows that lie within each absolute error."""
    figure, axes = _chart("absolute error", "rows within it, in %")
    shares = np.linspace(0, 1, STEPS)
    axes.plot(np.quantile(errors, shares, method="inverted_cdf"), 100 * shares, color=BLUE)
    axes.set(xlim=(0, None), ylim=(0, 100))
    return _svg(figure)


def _chart(x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3.2), layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def _svg(figure: Figure) -> str:
    """Give a figure the style that all charts share, and write it as SVG."""
    [axes] = figure.axes
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper right", ncols=3, frameon=False)
    document = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "treekernels"}):  # the same bytes on every run
        figure.savefig(document, format="svg", metadata={"Date": None})
    return document.getvalue()

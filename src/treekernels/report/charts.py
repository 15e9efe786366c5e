"""An evaluation's charts, as SVG. They hold none of the user's text."""

import io
from base64 import b64encode

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from treekernels.report.breakdown import Answers
from treekernels.report.outcomes import Outcomes
from treekernels.utils.vectors import draw_rows

BLUE, GREY = "#1f5fa8", "#999"
MOST_POINTS = 1_500
STEPS = 200  # of a curve


def charts_of(outcomes: Outcomes) -> dict[str, str]:
    """Those that suit the model, by name, as data URLs."""
    task, claims, answers = outcomes.task, outcomes.claims, outcomes.answers
    charts = {}
    if task.scored and not task.ranked:
        gold, predicted = np.array(outcomes.gold), outcomes.decisions
        charts = {"scatter": _scatter(gold, predicted), "errors": _errors(abs(gold - predicted))}
    elif len(answers.right):
        units = "labels kept" if task.sets else f"{'queries' if task.ranked else 'rows'} answered"
        right = "relevant" if task.ranked else "right"
        charts = {"calibration": _calibration(claims, right), "coverage": _coverage(answers, units)}
    encoded = {name: b64encode(svg(chart).encode()).decode() for name, chart in charts.items()}
    return {name: f"data:image/svg+xml;base64,{data}" for name, data in encoded.items()}


def svg(figure: Figure) -> str:
    """A document, in the style that all plots share."""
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


def _calibration(claims: Answers, right: str) -> Figure:
    from scipy.stats import binomtest

    figure, axes = _chart("confidence", f"{right}, in %")
    counts, confidence, rates = zip(*claims.calibration(), strict=True)
    tests = (binomtest(round(n * rate / 100), n) for n, rate in zip(counts, rates, strict=True))
    low, high = 100 * np.array([test.proportion_ci(method="wilson") for test in tests]).T
    axes.plot([0, 1], [0, 100], "--", color=GREY)
    axes.vlines(confidence, low, high, color=BLUE, alpha=0.4)
    axes.plot(confidence, rates, "o", color=BLUE, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 100))
    return figure


def _coverage(answers: Answers, units: str) -> Figure:
    figure, axes = _chart(f"{units}, in %", "right among those, in %")
    thresholds = np.quantile(answers.confidence, np.linspace(0, 0.98, STEPS), method="lower")
    _, answered, right = zip(*answers.coverage(np.unique(thresholds)), strict=True)
    axes.plot(answered, right, "o-", markevery=[0], color=BLUE, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(max(min(right) - 5, 0), 100))
    return figure


def _scatter(gold: np.ndarray, predicted: np.ndarray) -> Figure:
    figure, axes = _chart("predicted", "gold")
    rows, ends = draw_rows(len(gold), MOST_POINTS, seed=0), [gold.min(), gold.max()]
    axes.plot(ends, ends, "--", color=GREY)
    alpha = 0.25 if len(rows) > 200 else 0.7
    axes.plot(predicted[rows], gold[rows], ".", color=BLUE, alpha=alpha, markeredgewidth=0)
    return figure


def _errors(errors: np.ndarray) -> Figure:
    figure, axes = _chart("absolute error", "rows within it, in %")
    shares = np.linspace(0, 1, STEPS)
    axes.plot(np.quantile(errors, shares, method="inverted_cdf"), 100 * shares, color=BLUE)
    axes.set(xlim=(0, None), ylim=(0, 100))
    return figure


def _chart(x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3.2), layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)

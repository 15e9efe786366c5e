"""Metrics, their values, labels and matched words as people read them."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any

from treekernels.learning.intervals import ClassScores
from treekernels.learning.metrics import PERCENTAGES

INTERVAL = "95% interval"
TITLES = {
    **{
        "accuracy": "accuracy in %",
        "f1": "F1 in %",
        "macro_f1": "macro-F1 in %",
        "mcc": "MCC times 100",
    },
    **{"relation_f1": "macro-F1 of the relations in %", "micro_f1": "micro-F1 in %"},
    **{"pearson": "Pearson's r", "spearman": "Spearman's ρ", "map": "MAP", "mrr": "MRR"},
    "mae": "mean absolute error",
}


def figure(value: float | None, metric: str, sign: str = "") -> str:
    """Format a value with the digits that suit its metric, and a missing one as a dash."""
    if value is None or isnan(value):
        return "-"
    if metric == "mae":  # in the scores' unit, which may be any
        return f"{value:{sign}z,.0f}" if abs(value) >= 1000 else f"{value:{sign}z.4g}"
    return f"{value:{sign}z.{1 if metric in PERCENTAGES else 3}f}"


def interval(low: float, high: float, metric: str) -> str:
    return "-" if isnan(low) else f"{figure(low, metric)} to {figure(high, metric)}"


def with_interval(score: Sequence[float], metric: str) -> str:
    """Format a value and, if it has one, its interval in brackets."""
    value, low, high = score
    return figure(value, metric) + f" ({interval(low, high, metric)})" * (not isnan(low))


def class_table(classes: Iterable[ClassScores]) -> list[list[str]]:
    """The classes' scores as the cells of a table, with its header."""
    rows = [["class", "rows", "precision", "recall", "F1", INTERVAL]]
    for own in classes:
        rates = map(percentage, (own.precision, own.recall, own.f1))
        rows.append([str(own.label), f"{own.rows:,}", *rates, interval(*own[-2:], "f1")])
    return rows


def without_unit(metric: str) -> str:
    return TITLES[metric].removesuffix(" in %").removesuffix(" times 100")


def percentage(value: float) -> str:
    return figure(value, "accuracy")


def label_name(label: Any) -> str:
    """Name a label, a set of labels, or the lack of one."""
    if label is None or isinstance(label, tuple | list) and not label:
        return "(no label)"
    return ", ".join(map(str, label)) if isinstance(label, tuple | list) else str(label)


def matched_name(word: str, partner: str) -> str:
    return word if word.casefold() == partner.casefold() else f"{word} ~ {partner}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else figure(p, "p")

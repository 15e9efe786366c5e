"""The confusions between classes, and their matrix on a page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from treekernels.learning.intervals import ClassScores
from treekernels.report.figures import label_name
from treekernels.report.page import render

MOST_PLAIN = 20  # classes; with more, the most confused get a matrix of their own
MOST_CONFUSED = 14  # classes in that matrix
MOST_DRAWN = 150  # classes; with more, the whole matrix is left out


class Confusion(NamedTuple):
    gold: Any  # among sets of labels, either may be None
    predicted: Any
    rows: int


class Matrix(NamedTuple):
    rows: list[str]
    columns: list[str]  # as the rows; a part has one more, for all other classes
    counts: list[list[int]]
    shades: list[list[float]]  # from 0 to 1
    kind: str  # "plain", "part" or "dense"


def labels_of(row: Any) -> set[Any]:
    """A row's labels as a set, which for a class has one member."""
    return {*row} if isinstance(row, tuple) else {row}


def sorted_labels(labels: Iterable[Any]) -> list[Any]:
    """Sort labels of which some may be numbers and others text."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def confusions(gold: Iterable[Any], predicted: Iterable[Any]) -> list[Confusion]:
    """Count each missed label with each that its row wrongly got, the commonest first."""
    counts = Counter[tuple[Any, Any]]()
    for true, given in zip(map(labels_of, gold), map(labels_of, predicted), strict=True):
        if true != given:
            counts.update(
                product(*(sorted_labels(x) or [None] for x in (true - given, given - true)))
            )
    return [Confusion(*labels, rows) for labels, rows in counts.most_common()]


def confusion_matrices(classes: Mapping[Any, ClassScores], errors: Sequence[Confusion]) -> str:
    """Render the whole matrix if it can be drawn, after its most confused part if it is large."""
    without_label = any(None in error[:2] for error in errors)
    labels = [*classes, None] if without_label else [*classes]
    cells = {(label, label): own.right for label, own in classes.items()}
    cells |= {(gold, predicted): rows for gold, predicted, rows in errors}
    sizes = {label: own.rows for label, own in classes.items()}
    sizes[None] = sum(rows for gold, _, rows in errors if gold is None)

    def matrix(shown: list[Any], kind: str) -> Matrix:
        counts = np.array([[cells.get((a, b), 0) for b in shown] for a in shown])
        if kind != "plain":
            order = _confused_together(counts)
            shown, counts = [shown[at] for at in order], counts[np.ix_(order, order)]
        names = list(map(label_name, shown))
        if kind == "part":
            rest = [sum(n for a, b, n in errors if a == own and b not in shown) for own in shown]
            counts = np.column_stack([counts, rest])
        # The root lets a few errors show beside a large diagonal.
        shades = np.sqrt(counts / np.maximum([[sizes[label]] for label in shown], counts.clip(1)))
        columns = names + ["(any other)"] * (kind == "part")
        return Matrix(names, columns, counts.tolist(), shades.tolist(), kind)

    if len(labels) <= MOST_PLAIN:
        matrices = [matrix(labels, "plain")]
    else:
        confused = list(dict.fromkeys(label for error in errors for label in error[:2]))
        matrices = [matrix(confused[:MOST_CONFUSED], "part")] if confused else []
        matrices += [matrix(labels, "dense")] if len(labels) <= MOST_DRAWN else []
    return render(
        "confusions.html", matrices=matrices, classes=len(classes), without_label=without_label
    )


def _confused_together(counts: np.ndarray) -> np.ndarray:
    """Order the classes so that the errors lie near the diagonal."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    both = (counts + counts.T)[np.triu_indices(len(counts), 1)]
    return leaves_list(linkage(1 / (1 + both), "average", optimal_ordering=True))

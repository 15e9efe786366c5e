"""A confusion matrix laid out for a page, also with many classes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treekernels.report.breakdown import ClassScores, Confusion
from treekernels.report.figures import label_name

MOST_PLAIN = 20  # classes; with more, the most confused get a matrix of their own
MOST_CONFUSED = 14
MOST_DRAWN = 150


class Matrix(NamedTuple):
    rows: list[str]
    columns: list[str]  # the same, and then any for all other classes
    counts: list[list[int]]
    shades: list[list[float]]  # from 0 to 1
    kind: str  # "plain", "part" or "dense"


def matrices_of(
    classes: Mapping[Any, ClassScores], confusions: Sequence[Confusion], sets: bool
) -> list[Matrix]:
    """The whole matrix if it can be drawn, after its most confused part if it is large."""
    labels = [*classes, *[None] * sets]
    cells = {(label, label): own.right for label, own in classes.items()}
    cells |= {(gold, predicted): rows for gold, predicted, rows in confusions}
    sizes = {label: own.rows for label, own in classes.items()}
    sizes[None] = sum(rows for gold, _, rows in confusions if gold is None)

    def matrix(shown: list[Any], kind: str) -> Matrix:
        counts = np.array([[cells.get((a, b), 0) for b in shown] for a in shown])
        if kind != "plain":
            order = _confused_together(counts)
            shown, counts = [shown[at] for at in order], counts[np.ix_(order, order)]
        names = list(map(label_name, shown))
        if kind == "part":
            rest = [
                sum(n for a, b, n in confusions if a == own and b not in shown) for own in shown
            ]
            counts = np.column_stack([counts, rest])
        # The root lets a few errors show beside a large diagonal.
        shades = np.sqrt(counts / np.maximum([[sizes[label]] for label in shown], counts.clip(1)))
        columns = names + ["(any other)"] * (kind == "part")
        return Matrix(names, columns, counts.tolist(), shades.tolist(), kind)

    if len(labels) <= MOST_PLAIN:
        return [matrix(labels, "plain")] if classes else []
    confused = list(dict.fromkeys(label for own in confusions for label in own[:2]))
    part = [matrix(confused[:MOST_CONFUSED], "part")] if confused else []
    return part + ([matrix(labels, "dense")] if len(labels) <= MOST_DRAWN else [])


def _confused_together(counts: np.ndarray) -> np.ndarray:
    """An order in which the errors lie near the diagonal."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    both = (counts + counts.T)[np.triu_indices(len(counts), 1)]
    return leaves_list(linkage(1 / (1 + both), "average", optimal_ordering=True))

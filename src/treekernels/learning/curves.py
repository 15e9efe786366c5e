"""Learning curves: a learner's score on random draws of the training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels.data.datasets import gold_array
from treekernels.learning.metrics import measure
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values
from treekernels.utils.progress import progress
from treekernels.utils.vectors import first_of_each, shuffled


def learning_curve(
    train: Callable[[Values, GroundTruth], tuple[Any, Any]],
    values: Values,
    truth: GroundTruth,
    test: Sequence[Any],
    metric: str,
    *,
    sizes: Sequence[int],
    seeds: int,
    per_class: Sequence[int] = (),
) -> Iterator[tuple[int, int, float]]:
    """Yield (size, seed, score), scored on the test rows or, without any, on those not drawn."""
    gold, total = gold_array([*truth.gold, *test]), len(truth.gold)
    keys = truth.examples.groups
    for seed in progress(range(seeds), "Learning curve", unit=" seeds"):
        order = shuffled(len(keys), [truth.seed, seed])
        draws = [order[:size] for size in sorted(sizes)]
        if per_class and truth.are_classes:
            draws = [order[first_of_each(gold[order], size)] for size in sorted(per_class)]
        for rows in (np.sort(each) for each in draws if len(each) < len(keys)):
            rest = np.flatnonzero(~np.isin(keys, keys[rows]))
            unseen = np.arange(total, len(gold)) if len(test) else rest
            if len(unseen) and len(drawn := set(gold[rows])) > 1:
                drawn |= {(x,) for own in drawn for x in own} if truth.are_sets else set()
                names = [row for row in range(len(keys), total) if gold[row] in drawn]
                used = np.array([*rows, *names])
                weights, _ = train(values.among(used), truth.among(used))
                predicted = replace(weights, support=used[weights.support]).predict(values, unseen)
                yield len(rows), seed, measure(metric, gold[unseen], predicted)

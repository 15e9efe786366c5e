"""Active learning: the unlabelled rows that are most worth labelling.

A row is covered as far as it is like a labelled one, by the model's own kernel. Each pick adds most
to the pool's coverage, in which a row counts by the model's uncertainty. This is facility location,
weighted as in Bae, Oliveira and Sutherland's uncertainty herding.
"""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.analysis.evaluate import in_training
from treekernels.analysis.outcomes import outcomes_for
from treekernels.learning.weights import feature_kernel, standardised
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for, gathered, training_values
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import shuffled, texts_of_rows

if TYPE_CHECKING:  # the command does without scikit-learn
    from treekernels.estimators.base import ModelEstimator

log = logging.getLogger(__name__)

COUNT = 50  # rows to pick, by default
CANDIDATES = 2000  # the most uncertain rows, of which each two are compared


def suggest(estimator: ModelEstimator, X: Any, count: int = COUNT) -> np.ndarray:
    """Pick the unlabelled rows that are most worth labelling.

    They stand for many rows of which the model is unsure, and are unlike each other and the
    training rows. Label them, fit again on all labelled rows, and repeat.

    Parameters
    ----------
    estimator : TextClassifier, or any other estimator of this library that predicts
        Fitted, or from `load_model`. One that gives scores is equally unsure of all rows.
    X : list, array, Series or DataFrame
        The pool, as in `predict`. Training rows and copies of an earlier row are never picked.
    count : int
        How many to pick, if there are as many.

    Returns
    -------
    ndarray of int
        Positions in X, the most useful first.

    Examples
    --------
    >>> from treekernels import TextClassifier, suggest
    >>> X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(4)]
    >>> model = TextClassifier("ridge_ngrams").fit(X, ["money"] * 4 + ["post"] * 4)
    >>> suggest(model, ["refund 9", "my invoice", "parcel 0"], count=1)
    array([1])
    """
    from treekernels.estimators import arguments
    from treekernels.estimators.storing import model_of

    model, count = model_of(estimator), arguments.whole_number("count", count, 1)
    return worth_labelling(model, model.texts(estimator._items(X)), count)


@step("Picking")
def worth_labelling(model: Model, pool: Texts, count: int) -> np.ndarray:
    """Pick up to `count` rows of a pool, and return their positions, the most useful first."""

    def texts_of(rows: np.ndarray) -> Texts:
        return pool.among(texts_of_rows(rows, model.task.width))

    model.task.check_texts(pool.strings)
    rows = _new_rows(model, pool)
    weights = np.ones(len(rows))
    if uncertainty := outcomes_for(model).uncertainty:
        each = (model.decide(texts_of(batch)) for batch in batches(rows, "Rows"))
        weights = np.concatenate([uncertainty(model, decisions) for decisions in each])
    order = np.lexsort((shuffled(len(rows), 0), -weights))
    kept = np.sort(order[: max(CANDIDATES, 2 * count)])
    picks = covering(*_similarities(model, texts_of(rows[kept])), weights[kept], count)
    return rows[kept[picks]]


def covering(gram: np.ndarray, known: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Greedily pick the rows that most raise the weighted sum of each row's best similarity.

    `known` has the rows' similarities to the labelled ones. A gain can only fall, so only the
    highest is ever computed again.
    """
    covered, picks = known.max(axis=1, initial=gram.min()), []
    gains = np.full(len(gram), np.inf)
    for _ in progress(range(min(count, len(gram))), "Picking", unit=" rows"):
        current = set()
        while (best := gains.argmax()) not in current:
            gains[best] = weights @ np.maximum(gram[best] - covered, 0)
            current.add(best)
        picks.append(best)
        covered, gains[best] = np.maximum(covered, gram[best]), -np.inf
    return np.array(picks)


def _new_rows(model: Model, pool: Texts) -> np.ndarray:
    """List a pool's rows, without the training rows and without later copies of a row."""
    width, firsts = model.task.width, dict[tuple[str, ...], int]()
    rows = np.arange(len(pool) // width)
    for row in np.delete(rows, in_training(model, pool).rows).tolist():
        firsts.setdefault(tuple(pool.strings[width * row : width * (row + 1)]), row)
    if not firsts:
        raise InputError("there is no row that the model was not trained on")
    if left_out := len(rows) - len(firsts):
        log.warning("%d row(s) are passed over: they repeat a training row or another", left_out)
    return np.array([*firsts.values()])


def _similarities(model: Model, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """Compare rows with each other, and with the training rows that the model keeps."""
    parts, forests, width = model.parts, model.forests(texts), model.task.width
    encode_for(parts, forests)
    each = progress(zip(parts, forests, strict=True), "Comparing", len(parts), unit=" kernels")
    values = gathered(parts, [training_values(p, trees, width, None) for p, trees in each], False)
    if not values.matrices:
        points = standardised(values.features)[0]
        return feature_kernel(points, points, 1 / points.shape[1]), points[:, :0]
    given = getattr(model.weights, "shares", np.ones(len(values.matrices)))
    shares = dict(zip(values.matrices, given.tolist(), strict=True))
    gram, compare = values.summed(shares, len(texts) // width), model.comparisons
    both = zip(parts, forests, strict=True)
    known = (shares[p.name] * compare[p.name](trees) for p, trees in both if p.name in compare)
    return gram, np.asarray(sum(known)) if compare else gram[:, :0]

"""Choosing rows for an annotator: labels that may be wrong, and rows that are worth labelling."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels.analysis.outcomes import Outcomes, outcomes_for
from treekernels.data.datasets import gold_array
from treekernels.data.duplicates import Fingerprints
from treekernels.data.groups import rows_by_key
from treekernels.learning.weights import feature_kernel, standardised
from treekernels.models.fitting import TrainingRows, fit
from treekernels.models.model import Model, ModelSpec
from treekernels.models.on_demand import OnDemand
from treekernels.models.targets import PREDICTED, Columns
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for, gathered, training_values
from treekernels.trees.tokens import entities_of
from treekernels.utils.errors import InputError, whole_number
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import shuffled, side_by_side, texts_of_rows

if TYPE_CHECKING:  # the command does without these
    from pandas import DataFrame

    from treekernels.estimators.base import ModelEstimator

log = logging.getLogger(__name__)

COUNT = 50  # rows to suggest, by default
CANDIDATES = 2000  # the most uncertain rows, of which each two are compared

ROW, DOUBT, DUPLICATE = "row", "doubt", "duplicate"  # columns
LEAST_ALIKE = 0.75  # of two fingerprints; with less, the words that differ may well decide
NONE = -1  # in place of a duplicate's row


def audit(estimator: ModelEstimator, X: Any, y: Any, *, groups: Any = None) -> DataFrame:
    """List the rows whose labels or scores are most likely wrong.

    A row is listed if a model that has not seen it predicts something else, or if a near-duplicate
    has another label. "auto" and `ridge_` models leave out each row in turn, and others each fold.

    Parameters
    ----------
    estimator : TextClassifier, or any other estimator of this library that predicts
        It says what to learn. It need not be fitted, and is not changed.
    X, y, groups
        As in its `fit`.

    Returns
    -------
    DataFrame
        The most doubtful row is first, and the index is its position in X. The columns are `text`,
        or `text_a` and `text_b`; `label` or `score`; the held-out `predicted`; `doubt`, which is
        the probability that the label is another, or a score's error; and for a near-duplicate
        that disagrees, its position as `duplicate`, with `duplicate_text` and `duplicate_label`.

    Examples
    --------
    >>> from treekernels import TextClassifier, audit
    >>> X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(8)]
    >>> y = ["money"] * 8 + ["post"] * 7 + ["money"]
    >>> audit(TextClassifier("ridge_ngrams"), X, y)[["text", "label", "predicted"]]
            text  label predicted
    15  parcel 7  money      post
    """
    from pandas import DataFrame

    from treekernels.estimators.base import ModelEstimator

    if not isinstance(estimator, ModelEstimator):
        raise TypeError(f"expected an estimator such as TextClassifier(), not {estimator!r:.60}")
    found = suspects(*estimator._request(X, y, None, groups)[:2])
    return DataFrame(found).astype({DUPLICATE: "Int64"}).set_index(ROW).rename_axis(None)


def suspects(spec: ModelSpec, training: TrainingRows) -> Columns:
    """List the rows that a held-out prediction or a near-duplicate contradicts, by falling doubt.

    ROW and DUPLICATE count from 0. A row without a duplicate has None in its columns.
    """
    if not spec.training.learns:
        raise InputError(f"{spec.title} learns nothing, so it cannot doubt a score; take auto")
    model, texts, gold = fit(spec, training), training.texts, training.gold
    decisions = model.record.decisions
    task, given = model.task, gold_array(gold)
    strings = np.array(texts.strings, object).reshape(-1, task.width)
    held_out = outcomes_for(model)(model, texts, decisions, gold)
    doubt, contradicted = held_out.doubts()
    duplicates = _conflicting_duplicates(held_out, strings, given)
    rows = np.flatnonzero(contradicted | (duplicates != NONE))
    rows = rows[np.argsort(-doubt[rows], kind="stable")]

    names = ["text"] if task.width == 1 else ["text_a", "text_b"]
    own = dict(zip(names, strings.T, strict=True)) | {task.target.role: given}
    columns = {ROW: rows} | {name: cells[rows] for name, cells in own.items()}
    columns |= {PREDICTED: model.weights.best(decisions)[rows], DOUBT: doubt[rows]}
    others = {DUPLICATE: np.arange(len(given))} | {f"{DUPLICATE}_{k}": v for k, v in own.items()}
    found = duplicates[rows].tolist()
    return columns | {k: [None if at == NONE else v[at] for at in found] for k, v in others.items()}


def _conflicting_duplicates(
    held_out: Outcomes, strings: np.ndarray, gold: np.ndarray
) -> np.ndarray:
    """Find each row's nearest duplicate among those whose gold value disagrees with its own."""
    fingerprints = Fingerprints.of(texts := strings.ravel().tolist())
    entities: list[tuple[str, ...]] = [()] * len(gold)
    if held_out.model.task.row.entities:  # one sentence may well hold several relations
        entities = [_entities(text) for text in texts]
    near = map(tuple, fingerprints.originals().reshape(strings.shape).tolist())
    hashes, nearest = fingerprints.hashes.reshape(*strings.shape, -1), np.full(len(gold), NONE)
    for rows in rows_by_key(zip(near, entities, strict=True)):
        # Copies are compared once, since there may be thousands.
        copies = [rows[at] for at in rows_by_key((hashes[r].tobytes(), gold[r]) for r in rows)]
        firsts = np.array([own[0] for own in copies])
        for own in copies if len(set(gold[firsts])) > 1 else ():
            others = firsts[held_out.disagree(gold[firsts], gold[own[:1]])]
            alike = (hashes[others] == hashes[own[0]]).mean(axis=2).min(axis=1)
            if alike.max(initial=0) >= LEAST_ALIKE:
                nearest[own] = others[alike.argmax()]
    return nearest


def _entities(tagged: str) -> tuple[str, ...]:
    text, *spans = entities_of(tagged)
    return tuple(text[start:end].casefold() for start, end in spans)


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
    from treekernels.estimators.storing import model_of

    model, count = model_of(estimator), whole_number("count", count, 1)
    return worth_labelling(model, model.texts(estimator._items(X)), count)


@step("Picking")
def worth_labelling(model: Model, pool: Texts, count: int) -> np.ndarray:
    """Pick up to `count` rows of a pool, and return their positions, the most useful first.

    A row is covered as far as it is like a labelled one, by the model's own kernel. Each pick adds
    most to the pool's coverage, in which a row counts by the model's uncertainty. This is facility
    location, weighted as in Bae, Oliveira and Sutherland's uncertainty herding.
    """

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
    for row in rows[~model.seen.repeats(pool.strings, width)].tolist():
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
    embedded = [part.name for part in parts if part.output == "vectors"]
    vectors = OnDemand(parts, texts, None).of(np.arange(len(texts) // width), embedded).vectors
    # Sparse vectors lack the terms that training did not have, so a novel row would seem empty.
    dense = {name: own for name, own in vectors.items() if isinstance(own, np.ndarray)}
    sparse = vectors.keys() - dense.keys()
    parts = [replace(part, output="matrix") if part.name in sparse else part for part in parts]
    each = progress(zip(parts, forests, strict=True), "Comparing", len(parts), unit=" kernels")
    outputs = [dense[p.name] if p.name in dense else training_values(p, x) for p, x in each]
    values = gathered(parts, outputs, False)
    if not values.matrices:
        points = standardised(values.features)[0]
        return feature_kernel(points, points, 1 / points.shape[1]), points[:, :0]
    given = getattr(model.weights, "shares", np.ones(len(values.matrices)))
    shares = dict(zip(values.matrices, given.tolist(), strict=True))
    gram, compare = values.summed(shares, len(texts) // width), model.comparisons
    both = zip(parts, forests, strict=True)
    known = [shares[p.name] * compare[p.name](trees) for p, trees in both if p.name in compare]
    if len(centre := getattr(model.weights, "centre", ())):  # all that is left of the rows' vectors
        shared = (shares[name] * own for name, own in vectors.items())
        known.append(side_by_side(shared, np.asarray(centre)[:, None]))
    return gram, np.asarray(sum(known))

"""Active learning: the unlabelled rows that are most worth labelling.

A row is covered as far as it is like a labelled one, by the model's own kernel. Each pick adds most
to the pool's coverage, in which a row counts by the model's uncertainty. This is facility location,
weighted as in Bae, Oliveira and Sutherland's uncertainty herding.
"""

import logging

import numpy as np

from treekernels.data.datasets import row_digests
from treekernels.learning.calibration import Softmax
from treekernels.learning.weights import feature_kernel, standardised
from treekernels.models.model import Model
from treekernels.models.texts import Texts
from treekernels.models.values import encode_for, gathered, training_values
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import shuffled, texts_of_rows

log = logging.getLogger(__name__)

COUNT = 50  # the default
CANDIDATES = 2000  # the most uncertain rows, of which each two are compared


@step("Picking")
def worth_labelling(model: Model, pool: Texts, count: int) -> np.ndarray:
    """The places of up to `count` rows of the pool, the most useful first."""

    def texts_of(rows: np.ndarray) -> Texts:
        return pool.among(texts_of_rows(rows, model.task.width))

    model.task.check_texts(pool.strings)
    rows = _new_rows(model, pool)
    if model.task.scored and not model.task.ranked:  # every score's interval is equally wide
        weights = np.ones(len(rows))
    else:
        each = (model.decide(texts_of(batch)) for batch in batches(rows, "Rows"))
        weights = np.concatenate([uncertainty(model, decisions) for decisions in each])
    order = np.lexsort((shuffled(len(rows), 0), -weights))
    kept = np.sort(order[: max(CANDIDATES, 2 * count)])
    picks = covering(*_similarities(model, texts_of(rows[kept])), weights[kept], count)
    return rows[kept[picks]]


def uncertainty(model: Model, decisions: np.ndarray) -> np.ndarray:
    """One minus the margin between the two likeliest answers; for sets, summed over the labels."""
    if not model.task.has_classes:
        margins = abs(2 * model.confidence(decisions) - 1)
        return (1 - margins).reshape(len(decisions), -1).sum(axis=1)
    softmax = model.record.calibration or Softmax()  # the oldest models have none
    second, first = np.sort(softmax(decisions))[:, -2:].T
    return 1 - (first - second)


def covering(gram: np.ndarray, known: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Greedily, the rows that most raise the weighted sum of each row's best similarity.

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
    """Without the training rows, and without later copies of a row."""
    width, known = model.task.width, model.row_digests
    known = row_digests(model.examples.texts, width) if known is None else known
    seen = np.isin(row_digests(pool.strings, width), known)
    firsts: dict[tuple[str, ...], int] = {}
    for row in np.flatnonzero(~seen).tolist():
        firsts.setdefault(tuple(pool.strings[width * row : width * (row + 1)]), row)
    if not firsts:
        raise InputError("there is no row that the model was not trained on")
    if left_out := len(seen) - len(firsts):
        log.warning("%d row(s) are passed over: they repeat a training row or another", left_out)
    return np.array([*firsts.values()])


def _similarities(model: Model, texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """Among the rows, and to the training rows that the model keeps."""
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

"""Kernel ridge regression, against fitting again without each group, and what is built on it."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from treekernels.learning.calibration import Softmax, fit_softmax
from treekernels.learning.intervals import score
from treekernels.learning.leave_one_out import ExactRidge, shared_groups
from treekernels.learning.metrics import measure
from treekernels.learning.ridge import train_ridge
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values, feature_kernel

SETTINGS = {"candidates": {}, "alpha": 0.06, "spread": 1.0, "rows": 2000}
GROUPS = np.array([0, 1, 2, 0, 3, 4, 0, 5, 4, *range(6, 17)])


def by_definition(gram, Y, alpha, importance):
    """Weights and intercept, from the conditions for a minimum."""
    ones = np.ones((len(gram), 1))
    system = np.block([[gram + np.diag(alpha / importance), ones], [ones.T, 0]])
    solution = np.linalg.solve(system, np.vstack([Y, np.zeros(Y.shape[1])]))
    return solution[:-1], solution[-1]


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    points = random.normal(size=(len(GROUPS), 3))
    Y, importance = random.normal(size=(len(GROUPS), 2)), random.uniform(0.3, 3, len(GROUPS))
    return feature_kernel(points, points, 0.5), Y, importance


def test_the_errors_are_those_of_fits_without_each_group(problem):
    gram, Y, importance = problem
    fit = ExactRidge(gram, importance, shared_groups(GROUPS)).fit(Y, 0.2)
    weights, intercept = by_definition(gram, Y, 0.2, importance)
    found = gram @ fit.weights + fit.intercepts
    np.testing.assert_allclose(found, gram @ weights + intercept, atol=1e-5)
    for group in set(GROUPS):
        out = group == GROUPS
        weights, intercept = by_definition(gram[~out][:, ~out], Y[~out], 0.2, importance[~out])
        expected = Y[out] - gram[out][:, ~out] @ weights - intercept
        np.testing.assert_allclose(fit.errors[out], expected, atol=1e-5)


def test_the_gradient(problem):
    gram, Y, importance = problem
    way = np.random.default_rng(1).normal(size=gram.shape)
    way += way.T
    (low, _), (_, slope), (high, _) = (
        ExactRidge(gram + step * way, importance, shared_groups(GROUPS)).loss(Y, 0.2, importance)
        for step in (-1e-6, 0, 1e-6)
    )
    assert np.vdot(slope, way) == pytest.approx((high - low) / 2e-6, rel=1e-5)


def blobs(sizes, apart=1.5, seed=0):
    """Rows in a random order, a kernel that tells their classes apart, and one of noise."""
    random = np.random.default_rng(seed)
    gold = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = apart * np.eye(len(sizes))[gold] + random.normal(size=(len(gold), len(sizes)))
    noise = random.normal(size=(len(gold), 4))
    return gold, {
        name: feature_kernel(x, x, 0.1).astype(np.float32)
        for name, x in {"signal": points, "noise": noise}.items()
    }


def trained(gold, matrices, shares, count=None, targets=(), **settings):
    """On the first `count` rows. Also the predictions for the others."""
    count, none = count or len(gold), np.empty((len(gold), 0))
    values = Values(none, none, matrices)
    own = GroundTruth(gold[:count], np.arange(count), False, 5, 0, **dict(targets))
    weights, record = train_ridge(values, own, shares=shares, **SETTINGS | settings)
    return record, weights.predict(values, np.arange(count, len(gold)))


def test_the_kernel_that_tells_gets_the_share():
    gold, matrices = blobs([60, 60, 60])
    chosen = trained(gold, matrices, {"signal": 1, "noise": 1})[0].chosen
    assert chosen["signal"] > 0.6 and chosen["signal"] + chosen["noise"] == pytest.approx(1)
    fixed = trained(gold, matrices, {"signal": 1, "noise": 3}, spread=0)[0].chosen
    assert fixed == {"alpha": 0.06, "signal": 0.25, "noise": 0.75}


def test_a_candidate_must_earn_its_share():
    gold, matrices = blobs([60, 60, 60])
    assert trained(gold, matrices, {"signal": 1}, candidates={"noise": 1})[0].chosen["noise"] == 0
    assert trained(gold, matrices, {"noise": 1}, candidates={"signal": 1})[0].chosen["signal"] > 0.5


@pytest.mark.parametrize("rows", [2000, 30], ids=["whole", "on a sample"])
def test_an_indefinite_kernel_gets_an_alpha_that_covers_it(rows):
    gold, matrices = blobs([100, 100], apart=3)
    gram = matrices["signal"] - 0.3 * matrices["noise"]
    record, predicted = trained(gold, {"k": gram}, {"k": 1}, count=150, rows=rows)
    assert record.chosen["alpha"] > -np.linalg.eigvalsh(gram[:150, :150])[0] > 1
    assert (predicted == gold[150:]).mean() > 0.9


def test_a_rare_class_is_found_unless_accuracy_is_asked_for():
    gold, matrices = blobs([1960, 40], apart=1.4)
    found = {}
    for name, targets in {"default": {}, "accuracy": {"metric": "accuracy"}}.items():
        predicted = trained(gold, matrices, {"signal": 1}, 700, targets)[1]
        found[name] = metrics.recall_score(gold[700:], predicted)
    assert found["default"] > 0.25 and found["default"] > found["accuracy"]


def test_a_class_with_more_weight_is_predicted_more():
    gold, matrices = blobs([200, 200], apart=1)
    shares = [
        trained(gold, matrices, {"signal": 1}, 100, {"weights": np.where(gold[:100], w, 1.0)})[
            1
        ].mean()
        for w in (0.1, 1, 10)
    ]
    assert shares[0] + 0.15 < shares[1] < shares[2] - 0.15


def test_with_few_rows_the_held_out_score_of_noise_is_chance():
    """Leaving a row out makes its class the smaller, which a weak kernel would go by."""
    gold, scores = np.arange(16) % 2, []
    for seed in range(40):
        points = np.random.default_rng(seed).normal(size=(16, 500)) / 500**0.5
        scores.append(trained(gold, {"k": points @ points.T}, {"k": 1})[0].validated.value)
    assert np.mean(scores) == pytest.approx(50, abs=7)
    assert trained(gold, {"k": np.eye(16)}, {"k": 1})[0].validated.value <= 50


def test_many_rows_are_calibrated_whatever_their_order():
    gold = np.arange(24_000) % 2
    values = np.random.default_rng(0).normal(0.5 * gold - 0.25)
    found = fit_softmax(
        np.outer(values, [-1, 1]), GroundTruth(gold, np.arange(24_000), False, 5, 0)
    )
    assert found.inverse_temperature == pytest.approx(0.25, rel=0.15)


def test_the_temperature_is_the_one_that_drew_the_classes():
    random = np.random.default_rng(0)
    decisions = random.normal(size=(5000, 4))
    chances = softmax(1.7 * decisions, axis=1)
    gold = random.multinomial(1, chances).argmax(axis=1)
    found = fit_softmax(decisions, GroundTruth(gold, np.arange(5000), False, 5, 0))
    assert found.inverse_temperature == pytest.approx(1.7, rel=0.05)
    np.testing.assert_allclose(Softmax(1.7)(decisions), chances)


@pytest.mark.parametrize("seed", range(5))
def test_the_metrics_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    gold = random.choice(list("abcd"), 30)
    predicted = np.where(random.random(30) < 0.5, gold, random.choice(list("abce"), 30))
    expected = {
        "macro_f1": metrics.f1_score(gold, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(gold, predicted),
    }
    for metric, value in expected.items():
        found = score(metric, gold, predicted, np.arange(30), seed)
        assert (
            found.value == pytest.approx(100 * value) and found.ci_low < found.value < found.ci_high
        )
    assert measure("mcc", gold, np.full(30, "a")) == 0

"""The linear learner, against liblinear and the closed form of ridge regression."""

import errno

import numpy as np
import pytest
from learner_inputs import on_matrix, targets
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC, LinearSVR

from treekernels.learning import features, solvers
from treekernels.learning.linear import LinearLearner, beyond_margins
from treekernels.learning.weights import Values
from treekernels.utils.errors import SetupError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(0.1, np.geomspace(0.5, 0.05, 30), (300, 30)).astype(np.float32)
SCORES = X @ RANDOM.normal(size=30) + RANDOM.normal(2, 0.3, 300)
IS_HIGH, TRUTH, ONES = np.median(SCORES) < SCORES, targets(SCORES, 3), np.ones(300)


@pytest.fixture(autouse=True, params=["primal", "dual"])
def solver(request, monkeypatch):
    monkeypatch.setattr(features, "BLOCK", 128)
    monkeypatch.setattr(solvers, "GAIN", 1e-10)
    monkeypatch.setattr(solvers, "MOST_PASSES", 2000)
    monkeypatch.setattr(solvers, "FALL", 1e-9)
    if request.param == "dual":
        monkeypatch.setattr(
            features.Features, "are_few", property(lambda _: False, lambda *_: None), raising=False
        )
    return request.param


def learner_on(*vectors, shares=(1, 1)):
    named = dict(zip("ab", vectors, strict=False))
    values = Values(X[:, :0], X[:, :0], {}, None, named)
    return LinearLearner(values, dict(zip(named, shares, strict=False)), TRUTH)


def test_it_agrees_with_liblinear_on_all_rows_and_without_each_fold(solver):
    low, high = beyond_margins(IS_HIGH[:, None], -1)
    low, high = np.column_stack([low, SCORES - 0.2]), np.column_stack([high, SCORES + 0.2])
    costs, weights = [0.01, 3], RANDOM.uniform(0.5, 2, 300)
    for C, fits in zip(costs, learner_on(X).path(low, high, costs, weights), strict=True):
        scaling = float(np.square(X).sum(axis=1).mean() ** 0.5) if solver == "dual" else 100
        options = {"C": C, "intercept_scaling": scaling, "dual": False, "tol": 1e-10}

        def decisions(used, options=options):
            svc = LinearSVC(**options).fit(X[used], IS_HIGH[used], weights[used])
            svr = LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2, **options)
            svr.fit(X[used], SCORES[used], weights[used])
            return np.column_stack([svc.decision_function(X), svr.predict(X)])

        np.testing.assert_allclose(
            X @ fits.linear + fits.intercepts, decisions(ONES > 0), atol=0.01
        )
        for held in TRUTH.fold_masks:
            np.testing.assert_allclose(fits.decisions[held], decisions(~held)[held], atol=0.01)


def ridge(learner):
    [fits] = learner.path(SCORES[:, None], SCORES[:, None], [1], ONES)
    return fits


def test_shares_scale_dense_and_sparse_vectors(solver):
    few = X[:, 10:] * (RANDOM.random((300, 20)) < 0.05)
    second = csr_array(few) if solver == "dual" else few
    fits = ridge(learner_on(X[:, :10], second, shares=(0.25, 9)))
    expected = ridge(learner_on(np.hstack([X[:, :10] / 2, few * 3])))
    np.testing.assert_allclose(fits.decisions, expected.decisions, atol=2e-3)
    np.testing.assert_allclose(
        fits.linear, expected.linear * np.repeat([0.5, 3], [10, 20])[:, None], atol=0.01
    )


def test_landmarks_that_span_the_vectors_give_their_model():
    landmarks = np.arange(0, 300, 5)
    values = on_matrix(X @ X[landmarks].T, landmarks)
    fits, expected = ridge(LinearLearner(values, {"kernel": 1}, TRUTH)), ridge(learner_on(X))
    np.testing.assert_allclose(fits.decisions, expected.decisions, atol=2e-3)
    np.testing.assert_allclose(X[landmarks].T @ fits.weights, expected.linear, atol=0.01)


def test_features_on_disk_and_in_bytes_give_nearly_the_same(monkeypatch):
    expected = ridge(learner_on(X))
    monkeypatch.setattr(features, "MOST_HELD", 1)
    assert (ridge(learner_on(X)).decisions == expected.decisions).all()
    monkeypatch.setattr(features, "WIDE", 10)
    assert 0 < abs(ridge(learner_on(X)).decisions - expected.decisions).max() < 0.05


def test_ridge_regression_moves_the_shares_to_the_kernel_that_tells():
    noise = RANDOM.normal(0, 0.1, (300, 200)).astype(np.float32)
    Y = (SCORES - SCORES.mean())[:, None]

    def fitted(tied=False, fixed=False):
        fits, shares = learner_on(X, noise).ridge(Y, 0.5, ONES, tied, fixed)
        return np.square(fits.decisions - Y).mean(), shares["a"] / shares["b"]

    (error, ratio), (as_given, one) = fitted(), fitted(fixed=True)
    assert ratio > 5 and error < 0.85 * as_given and one == fitted(tied=True)[1] == 1


def test_a_full_disk_is_named(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(features.pickle, "dump", full)
    with pytest.raises(SetupError, match=r"No space left.*TMPDIR"):
        learner_on(X)


def test_it_says_if_it_stopped_at_its_limit(monkeypatch):
    assert not ridge(learner_on(X)).capped
    monkeypatch.setattr(solvers, "MOST_PASSES", 2)
    monkeypatch.setattr(solvers, "MOST_STEPS", 1)
    assert ridge(learner_on(X)).capped

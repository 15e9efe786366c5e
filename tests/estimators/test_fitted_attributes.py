"""`support_`, `dual_coef_` and `intercept_` mean what they do in scikit-learn."""

import numpy as np
import pytest
from forests import LEMMAS, SPACE
from samples import random_trees
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

from treekernels import (
    ADD,
    PTK,
    SSTK,
    PairClassifier,
    PairKernel,
    PairRegressor,
    TextClassifier,
    TextRegressor,
    load_model,
)

TREES = random_trees(50, "grct", LEMMAS[:12], "ab")
X, NEW = TREES[:40], TREES[40:]
KERNEL = PTK() + 0.5 * SSTK()
_random = np.random.default_rng(0)
TWO, THREE = np.arange(40) % 2, np.array(list("abc"))[np.arange(40) % 3]
INDICATORS = np.column_stack([TWO, np.zeros(40, int), THREE == "a"])
WEIGHTS = _random.choice([0, 1, 2], 40)


def by_hand(model, kernel, new, training):
    support = [training[at] for at in model.support_]
    return np.squeeze(kernel(new, support) @ model.dual_coef_.T + model.intercept_)


@pytest.mark.parametrize(
    ("options", "y", "fitting", "rows"),
    [
        ({}, TWO, {}, 1),
        ({}, THREE, {}, 3),
        ({"landmarks": 15}, THREE, {}, 3),
        ({}, THREE, {"sample_weight": WEIGHTS}, 3),
        ({}, INDICATORS, {}, 3),
    ],
)
def test_they_give_the_decisions(options, y, fitting, rows, tmp_path):
    model = TextClassifier(KERNEL, **options).fit(X, y, **fitting)
    model.save(tmp_path / "model")
    for each in (model, load_model(tmp_path / "model")):
        assert (*each.dual_coef_.shape, *each.intercept_.shape) == (rows, len(each.support_), rows)
        expected = each.decision_function(NEW)
        np.testing.assert_allclose(by_hand(each, KERNEL, NEW, X), expected, atol=1e-6)


def test_they_are_libsvms():
    ours = TextClassifier(KERNEL, C=3).fit(X, TWO)
    theirs = SVC(C=3, kernel="precomputed", tol=1e-6).fit(KERNEL(X), TWO)
    alphas = np.zeros((2, 40))
    for row, svm in zip(alphas, (ours, theirs), strict=True):
        [row[svm.support_]] = svm.dual_coef_
    np.testing.assert_allclose(*alphas, atol=0.02)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=0.01)


def test_they_give_a_regressors_scores_and_a_named_sums_decisions():
    model = TextRegressor(KERNEL).fit(X, _random.normal(7, 3, 40))
    np.testing.assert_allclose(by_hand(model, KERNEL, NEW, X), model.predict(NEW), atol=1e-5)
    model = TextClassifier("ptk_grct+sstk_grct").fit(X, THREE)
    expected = model.decision_function(NEW)
    np.testing.assert_allclose(by_hand(model, PTK() + SSTK(), NEW, X), expected, atol=1e-6)


def test_they_count_pairs_for_a_kernel_between_pairs():
    class FirstTexts(PairKernel):
        def __call__(self, X, Y=None):
            return PTK()([first for first, _ in X], [first for first, _ in Y or X])

    pairs, new = (list(zip(own, own[::-1], strict=True)) for own in (X, NEW))
    model = PairClassifier(FirstTexts()).fit(pairs, TWO)
    expected = model.decision_function(new)
    np.testing.assert_allclose(by_hand(model, FirstTexts(), new, pairs), expected, atol=1e-5)


def test_other_models_lack_them(tmp_path):
    SPACE.save(tmp_path / "space")
    config, pairs = (
        {"space": {"vectors": str(tmp_path / "space")}},
        list(zip(X, X[::-1], strict=True)),
    )
    linear = TextClassifier("add", config=config).fit(X, THREE)
    shares = TextClassifier("ridge_ptk_grct+sstk_grct").fit(X, THREE)
    features = PairRegressor([PTK()]).fit(pairs, np.arange(40))
    bare = PairRegressor("ptk_grct").fit(pairs, np.arange(40))
    for model in (linear, shares, features, bare):
        assert not hasattr(model, "dual_coef_")
        with pytest.raises(AttributeError, match="need a model of one kernel"):
            model.support_  # noqa: B018
        assert hasattr(model, "intercept_") == (model is not bare)
    [unknown] = random_trees(1, "grct", ["unknown"], "a")
    assert not ADD(SPACE).vectors([unknown]).any()
    np.testing.assert_allclose(linear.decision_function([unknown])[0], linear.intercept_)
    with pytest.raises(NotFittedError):
        TextClassifier().intercept_  # noqa: B018

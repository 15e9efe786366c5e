"""The search, class weights, weighted sums of kernels, and the paired tests."""

import numpy as np
import pytest
from learner_inputs import on_matrix, targets
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

from treekernels.learning.classification import train_svm
from treekernels.learning.tuning import coordinate_search
from treekernels.learning.weighted_sum import train_weighted_sum
from treekernels.learning.weights import Values

DRAW = np.random.default_rng(0)
X, NOISE = DRAW.normal(size=(2, 200, 4))
NEW = np.arange(150, 200)
TUNING = {"rows": 120, "weight": [0, 0.1, 1, 3], "gamma": [0.1, 1]}
SEARCH = {"tuning": TUNING, "C": [1, 10]}


def test_the_search_finds_settings_that_depend_on_each_other():
    asked = []

    def loss(settings):
        asked.append(tuple(settings.values()))
        x, y, flag = settings.values()
        return np.nan if x == 0 else (y - 1) ** 2 + (x - y) ** 2 / 10 - flag

    grid = {"x": range(8), "y": range(8), "flag": [True, False]}
    assert coordinate_search({"x": 4.5, "y": 6, "flag": False}, grid, loss) == {
        "x": 1,
        "y": 1,
        "flag": True,
    }
    assert len(set(asked)) == len(asked) < 30


def test_the_last_layer_is_next_to_the_highest():
    losses = {6: 3, 9: 1, -1: 2}
    assert coordinate_search({"layer": -1}, {"layer": [6, 9]}, lambda s: losses[s["layer"]]) == {
        "layer": 9
    }


@pytest.mark.parametrize("vectors", [False, True])
def test_class_weights_are_scikit_learns(vectors):
    labels, values = (X[:, 0] + NOISE[:, 0] > 1.5).astype(int), X if vectors else rbf_kernel(X)
    given = on_matrix(values)
    given = given._replace(matrices={}, vectors=given.matrices) if vectors else given
    model, record = train_svm(given, targets(labels, 2), C=[1], class_weight=[1])
    peer = LinearSVC(intercept_scaling=100, tol=1e-8) if vectors else SVC(kernel="precomputed")
    expected = (
        peer.set_params(class_weight="balanced").fit(values, labels).decision_function(values)
    )
    found = model.decide(given.between(np.arange(len(labels)), model.support))[:, 1]
    np.testing.assert_allclose(found, expected, atol=0.01)
    assert record.chosen == {"C": 1, "class_weight": 1}


def test_a_useless_kernel_loses_its_weight():
    labels = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]
    values = on_matrix(X)._replace(matrices={"noise": rbf_kernel(NOISE), "signal": rbf_kernel(X)})
    model, record = train_weighted_sum(values, targets(labels[:150], 3), class_weight=[0], **SEARCH)
    assert record.chosen["noise"] <= 0.1 * record.chosen["signal"]
    assert (model.predict(values, NEW) == labels[150:]).mean() > 0.85


def test_the_svr_is_libsvms_on_the_sum_and_sees_no_other_rows():
    scores = (np.sin(X[:, 0]) + NOISE[:, 1])[:150]

    def trained(features):
        values = Values(features, features, {"other": rbf_kernel(NOISE)})
        model, record = train_weighted_sum(values, targets(scores, 3), epsilon=[0.1, 0.3], **SEARCH)
        return model.predict(values, NEW), record

    found, record = trained(X)
    chosen, points = record.chosen, StandardScaler().fit(X[:150]).transform(X)
    gram = rbf_kernel(points, gamma=chosen["gamma"] / 4) + chosen["other"] * rbf_kernel(NOISE)
    svr = SVR(kernel="precomputed", C=chosen["C"], epsilon=chosen["epsilon"])
    expected = svr.fit(gram[:150, :150], scores).predict(gram[150:, :150])
    np.testing.assert_allclose(found, expected, atol=5e-3)
    other = trained(np.vstack([X[:150], 9 * X[150:]]))[1]
    assert (other.chosen, other.held_out) == (record.chosen, record.held_out)

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from learner_inputs import on_features, on_matrix, targets
from sklearn.model_selection import (
    GridSearchCV,
    PredefinedSplit,
    StratifiedGroupKFold,
    cross_val_predict,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from treekernels import InputError
from treekernels.data.datasets import check_gold
from treekernels.kernels.ngrams import BagOfWords
from treekernels.learning import regression, smo, solvers, working_sets
from treekernels.learning.classification import train_pair_svm, train_svm
from treekernels.learning.regression import train_svr
from treekernels.learning.validation import GroundTruth, Trial, choose
from treekernels.storage.format import WEIGHTS, fields_of, weights_of
from treekernels.storage.models import FORMAT
from treekernels.trees.forms import LEMMAS, tree_of
from treekernels.trees.sentence import Word
from treekernels.utils.text import read_tsv, write_tsv
from treekernels.utils.vectors import draw_rows

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3))
GRAM = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 4)
LABELS = np.array(["a", "b", "c"])[(X + RANDOM.normal(0, 0.3, X.shape)).argmax(axis=1)]
SCORES = X[:, 0] ** 2 + RANDOM.normal(0, 0.1, len(X))
NEW = np.arange(100, 150)


def stored(model, tmp_path):
    name, arrays = fields_of(model, WEIGHTS)
    FORMAT.save(tmp_path / "model", {}, **arrays)
    return weights_of(name, FORMAT.load(tmp_path / "model")[1])


def test_the_stored_svm_equals_a_scikit_learn_search(tmp_path, monkeypatch):
    monkeypatch.setattr(smo, "TOLERANCE", 1e-9)  # at the smallest C, the usual one decides rows
    gram, labels, grid = GRAM[:100, :100], LABELS[:100], [0.001, 3, 1000]
    model, record = train_svm(on_matrix(gram), targets(labels, 4, seed=1), C=grid)
    search = GridSearchCV(
        OneVsRestClassifier(SVC(kernel="precomputed", tol=1e-9)),
        {"estimator__C": grid},
        cv=StratifiedGroupKFold(4, shuffle=True, random_state=1),
    ).fit(gram, labels, groups=range(100))
    assert record.chosen["C"] == search.best_params_["estimator__C"]
    alone = train_svm(on_matrix(gram), targets(labels, 4, seed=1), C=[record.chosen["C"]])[1]
    assert alone.validated.value == pytest.approx(100 * search.best_score_, abs=0.2)
    found = stored(model, tmp_path).predict(on_matrix(GRAM), NEW)
    assert found.tolist() == search.predict(GRAM[100:, :100]).tolist()


@pytest.mark.parametrize("gamma", [0, 0.3])
def test_the_stored_svr_equals_scikit_learn(tmp_path, gamma):
    grid = {"C": [3], "epsilon": [0.2], "gamma": [gamma]}
    model, _ = train_svr(on_features(X * 7), targets(SCORES[:100], 2), **grid)
    svr = SVR(C=3, epsilon=0.2, kernel="rbf" if gamma else "linear", gamma=gamma or "scale")
    expected = make_pipeline(StandardScaler(), svr).fit(X[:100] * 7, SCORES[:100])
    found = stored(model, tmp_path).predict(on_features(X * 7), NEW)
    np.testing.assert_allclose(found, expected.predict(X[100:] * 7), atol=1e-9)


def test_the_svr_search_finds_that_a_parabola_is_not_a_line():
    grid = {"C": [10], "epsilon": [5, 0.1], "gamma": [0, 0.1]}
    _, record = train_svr(on_features(X), targets(SCORES[:100], 3), **grid)
    assert record.chosen == {"C": 10, "epsilon": 0.1, "gamma": 0.1}


def test_the_iteration_caps_are_reported(monkeypatch, caplog):
    monkeypatch.setattr(smo, "MAX_SWEEPS", 1)
    monkeypatch.setattr(solvers, "MOST_STEPS", 1)
    monkeypatch.setattr(regression, "MAX_ITERATIONS", 1)
    for values in (on_matrix(GRAM), on_matrix(GRAM[:, :20], np.arange(20))):
        _, record = train_svm(values, targets(LABELS[:100], 2), C=[1])
        assert record.capped_fits == 9
    assert "9 fit(s) stopped at the cap" in caplog.text
    _, record = train_svr(on_features(X), targets(SCORES[:100], 2), C=[1], epsilon=[0.1], gamma=[1])
    assert record.capped_fits == 3


@pytest.mark.parametrize(
    "gram", [GRAM, X @ X.T, np.tile(GRAM[:75, :75], (2, 2))], ids=["rbf", "rank 3", "duplicates"]
)
def test_the_svm_solver_agrees_with_libsvm(gram):
    signs, used, grid = np.where(LABELS == "a", 1, -1), np.arange(150) % 4 > 0, [0.01, 1, 100]
    for C, fits in zip(grid, smo.svm_path(gram, (signs * used)[:, None], grid), strict=True):
        svc = SVC(C=C, kernel="precomputed", tol=1e-6).fit(gram[used][:, used], signs[used])
        expected = svc.decision_function(gram[:, used])
        np.testing.assert_allclose(fits.decisions[:, 0], expected, atol=0.03)
        np.testing.assert_allclose(gram @ fits.weights + fits.intercepts, fits.decisions, atol=1e-8)
        assert not fits.capped and not fits.weights[~used].any()


@pytest.mark.parametrize("epsilon", [0, 0.3, 50])
@pytest.mark.parametrize(
    "gram", [GRAM, X @ X.T, np.tile(GRAM[:75, :75], (2, 2))], ids=["rbf", "rank 3", "duplicates"]
)
def test_the_svr_solver_agrees_with_libsvm(gram, epsilon):
    used, grid, gram = np.arange(150) % 4 > 0, [0.01, 0.3, 1, 30], gram.astype(np.float32)
    path = working_sets.svr_path(gram, SCORES, used, grid, epsilon, 10**6)
    for C, fits in zip(grid, path, strict=True):
        svr = SVR(C=C, epsilon=epsilon, kernel="precomputed", tol=1e-6)
        expected = svr.fit(gram[used][:, used], SCORES[used]).predict(gram[:, used])
        np.testing.assert_allclose(fits.decisions, expected, atol=0.01)
        np.testing.assert_allclose(gram @ fits.weights + fits.intercepts, fits.decisions, atol=1e-8)
        assert not fits.capped and not fits.weights[~used].any() and abs(fits.weights).max() <= C


def test_the_svr_solver_ends_on_an_indefinite_matrix():
    gram = np.where(GRAM > 0.5, GRAM, 0).astype(np.float32)
    [fits] = working_sets.svr_path(gram, SCORES, np.ones(150, bool), [10], 0.1, 10**6)
    misses = abs(SCORES - fits.decisions)
    assert not fits.capped and abs(fits.weights.sum()) < 1e-9
    assert misses[abs(fits.weights) < 10].max() < 0.102 and misses[fits.weights != 0].min() > 0.098


def test_the_svr_search_equals_scikit_learns():
    grid = {"C": [10, 0.3, 10, 1], "epsilon": [0.6, 0.1], "gamma": [1, 0.1]}
    training = targets(SCORES[:100], 3)
    _, record = train_svr(on_features(X), training, **grid)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVR()),
        {f"svr__{name}": line for name, line in grid.items()},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(training.fold),
    ).fit(X[:100], SCORES[:100])
    assert {f"svr__{name}": value for name, value in record.chosen.items()} == search.best_params_
    expected = cross_val_predict(search.best_estimator_, X[:100], SCORES[:100], cv=search.cv)
    np.testing.assert_allclose(record.held_out, expected, atol=0.01)


def test_a_mapped_matrix_gives_the_same_svm(tmp_path):
    np.save(tmp_path / "gram.npy", gram := GRAM.astype(np.float32))
    signs, mapped = np.where(LABELS == "a", 1, -1)[:100, None], np.load(tmp_path / "gram.npy", "r")
    [own], [other] = (smo.svm_path(each, signs, [10]) for each in (gram, mapped))
    assert (own.decisions == other.decisions).all()


def test_the_svm_solver_ends_on_an_indefinite_matrix():
    gram, signs = np.where(GRAM > 0.5, GRAM, 0), np.where(LABELS == "a", 1, -1)
    assert np.linalg.eigvalsh(gram)[0] < -1
    [fits] = smo.svm_path(gram, signs[:, None], [10])
    margins, alphas = signs * fits.decisions[:, 0], signs * fits.weights[:, 0]
    assert not fits.capped and alphas.min() >= 0 and alphas.max() <= 10
    assert margins[alphas < 10].min() > 0.998 and margins[alphas > 0].max() < 1.002


def test_a_classifier_on_landmarks_reads_only_their_columns(tmp_path):
    landmarks, training = np.arange(0, 100, 3), targets(LABELS[:100], 4, seed=1)
    exact, _ = train_svm(on_matrix(GRAM), training, C=[0.001, 3])
    values = on_matrix(GRAM[:, landmarks].astype(np.float32), landmarks)
    model, record = train_svm(values, training, C=[0.001, 3])
    new = np.full((150, 100), np.nan)
    new[:, landmarks] = GRAM[:, landmarks]
    found = stored(model, tmp_path).predict(on_matrix(new), NEW)
    assert (found == exact.predict(on_matrix(GRAM), NEW)).mean() > 0.9
    assert (found == model.predict(values, NEW)).all()
    assert record.chosen == {"C": 3}


@pytest.mark.parametrize("landmarks", [None, np.arange(100)], ids=["exact", "landmarks"])
def test_cross_validation_does_not_see_the_held_out_labels(landmarks):
    """Each row is like no other, so its label can be learnt by heart but not foreseen."""
    labels, values = LABELS[:100], on_matrix(np.eye(100), landmarks)
    model, record = train_svm(values, targets(labels, 4), C=[100])
    assert (model.predict(values, np.arange(100)) == labels).all()
    assert record.validated.value < 50


def test_a_regressor_on_landmarks_is_near_the_exact_one(tmp_path):
    grid = {"C": [0.01, 30], "epsilon": [5, 0.1], "gamma": [0, 0.1]}
    values, training = on_features(X), targets(SCORES[:100], 3)
    exact, by_exact = train_svr(values, training, **grid)
    model, record = train_svr(on_features(X, draw_rows(100, 40, 0)), training, **grid)
    assert record.chosen == by_exact.chosen
    assert record.validated.value == pytest.approx(by_exact.validated.value, abs=0.03)
    assert len(model.support_vectors) == 40
    errors = stored(model, tmp_path).predict(values, NEW) - exact.predict(values, NEW)
    assert np.median(abs(errors)) < 0.05


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class"):
        check_gold("aaaa")


def test_the_score_of_a_search_does_not_flatter_its_choice():
    """Among many trials that guess, the luckiest looks good on the rows that chose it."""
    labels, guesses = np.zeros(200), np.random.default_rng(0).integers(2, size=(3000, 200))
    trials = [Trial({"C": index}, guess, 0, weights=guess) for index, guess in enumerate(guesses)]
    training = GroundTruth(labels, np.arange(200), False, 5, 0)
    training.fold = np.arange(200) % 5
    best, record = choose(trials, training)
    assert 100 * (best == labels).mean() > 60 > record.validated.value


def test_the_classifier_of_pairs_equals_scikit_learn(tmp_path):
    model, _ = train_pair_svm(on_features(X * 7), targets(LABELS[:100], 3), C=[3], gamma=[0.3])
    expected = make_pipeline(StandardScaler(), OneVsRestClassifier(SVC(C=3, gamma=0.3)))
    expected = expected.fit(X[:100] * 7, LABELS[:100]).decision_function(X[100:] * 7)
    found = stored(model, tmp_path).decide(on_features(X[100:] * 7))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_bag_of_words_is_binary_and_normalised():
    parses = [[Word(w, w, "X", -1, "dep") for w in text.split()] for text in ["a a B", "b c d e"]]
    bags = [tree_of(parse, LEMMAS, collapsed=True) for parse in parses]
    np.testing.assert_allclose(BagOfWords()(bags), [[1, 8**-0.5], [8**-0.5, 1]])


def test_labels_stay_text_in_a_table(tmp_path):
    write_tsv(tmp_path / "t.tsv", pd.DataFrame({"gold": ["NA", "=1+1", "-1", '"x', "007"]}))
    assert list(read_tsv(tmp_path / "t.tsv", as_text=True).gold) == [
        "NA",
        "=1+1",
        "-1",
        '"x',
        "007",
    ]


def test_a_badly_scaled_matrix_is_given_up_early(monkeypatch):
    random = np.random.default_rng(0)
    points, signs = random.normal(size=(24, 3)), np.sign(random.normal(size=(24, 6)))
    gram, costs = (points @ points.T).astype(np.float32), [1, 3, 10, 30]
    assert not any(fits.capped for fits in smo.svm_path(gram, signs, costs))

    monkeypatch.setattr(smo, "_sweep", sweep := Mock(wraps=smo._sweep))
    assert [fits.capped for fits in smo.svm_path(gram * 1e9, signs, costs)] == [6] * 4
    assert sweep.call_count < 30_000  # for all 24 fits

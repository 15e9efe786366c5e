"""The Nyström transformer."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC, LinearSVR

from treekernels import PTK, SPTK, InputError, Nystroem, Tree, WordSpace
from treekernels.estimators import transformers

WORDS = [f"w{i}" for i in range(150)]
ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, len(WORDS))
SPACE = WordSpace(WORDS, np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]))
PICK = random.Random(0)
TREES = [Tree("S", [Tree(PICK.choice("abcde")) for _ in range(4)]) for _ in range(120)]


def test_it_is_exact_against_its_landmarks(monkeypatch):
    monkeypatch.setattr(transformers, "BATCH", 50)
    model = Nystroem(PTK(), 30)
    features = model.fit_transform(iter(TREES))
    assert model.components_ == [TREES[row] for row in model.component_indices_]
    assert len(model.components_) == 30
    products = features @ features[model.component_indices_].T
    np.testing.assert_allclose(products, PTK()(TREES, model.components_), atol=1e-6)


def test_more_landmarks_come_nearer():
    def error(count):
        features = Nystroem(PTK(), count).fit_transform(TREES)
        return np.linalg.norm(features @ features.T - PTK()(TREES))

    assert error(5) > error(20) > error(60) > 1e-3 > error(1000)


@pytest.mark.parametrize("seed", range(5))
def test_an_indefinite_kernel_gives_vectors_of_a_sane_length(seed):
    trees, kernel = [Tree(word, kind="LEX") for word in WORDS], SPTK(SPACE, threshold=0.7)
    model = Nystroem(kernel, 60, random_state=seed).fit(trees)
    assert np.linalg.eigvalsh(kernel(model.components_))[0] < -1
    features = model.transform(trees)
    assert np.square(features).sum(axis=1).max() < 2
    assert np.corrcoef((features @ features.T).ravel(), kernel(trees).ravel())[0, 1] > 0.9


def test_negative_directions_are_dropped_and_reported(caplog):
    cosines = np.array([[1, 0.8, 0.8], [0.8, 1, 0.4], [0.8, 0.4, 1]])
    kernel = SPTK(WordSpace("abc", np.linalg.cholesky(cosines)), threshold=0.5)
    trees = [Tree(word, kind="LEX") for word in "abcc"]  # two landmarks are equal
    with caplog.at_level("INFO", "treekernels"):
        features = Nystroem(kernel).fit_transform(trees)
    assert features.shape == (4, 2) and np.isfinite(features).all()
    assert "indefinite: 1 of 4 directions are dropped" in caplog.text


def test_it_works_in_a_search_and_after_pickling():
    counts = [str(tree).count("a") for tree in TREES]
    pipeline = make_pipeline(Nystroem(SPTK(SPACE)), LinearSVC(C=10))
    search = GridSearchCV(pipeline, {"nystroem__n_components": [1, 40]}, cv=3)
    search.fit(TREES, np.array(counts) > 0)
    assert search.best_params_ == {"nystroem__n_components": 40} and search.best_score_ > 0.9
    assert (pickle.loads(pickle.dumps(search)).predict(TREES) == search.predict(TREES)).all()
    svr = make_pipeline(Nystroem(PTK(), 40), LinearSVR(C=3, max_iter=10**5))
    assert svr.fit(TREES[:90], counts[:90]).score(TREES[90:], counts[90:]) > 0.9


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: Nystroem("rbf").fit(TREES), TypeError, "tree kernel"),
        (lambda: Nystroem(PTK(), 0).fit(TREES), InputError, "n_components"),
        (lambda: Nystroem(PTK(), random_state="a").fit(TREES), InputError, "random_state"),
        (lambda: Nystroem(PTK()).fit([]), InputError, "no trees"),
        (lambda: Nystroem(PTK()).fit(["a text"]), TypeError, r"X\[0\] is a str"),
        (lambda: Nystroem(PTK()).transform(TREES), NotFittedError, "not fitted"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, treekernels; sys.exit(bool({'sklearn', 'numba'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

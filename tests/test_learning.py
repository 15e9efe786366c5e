import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from treekernels import InputError
from treekernels.kernels.bag_of_words import bag_vectors
from treekernels.learning import training
from treekernels.learning.models import load_model, save_model
from treekernels.learning.scores import score
from treekernels.trees.sentence import Word
from treekernels.tsv import read_tsv, write_tsv

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 3))
GRAM = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 4)
LABELS = np.array(["a", "b", "c"])[(X + RANDOM.normal(0, 0.3, X.shape)).argmax(axis=1)]
SCORES = X[:, 0] ** 2 + RANDOM.normal(0, 0.1, len(X))
TEXTS = [str(row) for row in range(100)]


def stored(model, tmp_path):
    save_model(tmp_path / "model", model, {})
    return load_model(tmp_path / "model")[0]


def test_the_stored_svm_equals_a_scikit_learn_search(tmp_path):
    gram, labels, grid = GRAM[:100, :100], LABELS[:100], [0.001, 3, 1000]
    model, record = training.train_classifier(gram, labels, TEXTS, C=grid, folds=4, seed=1)
    search = GridSearchCV(
        OneVsRestClassifier(SVC(kernel="precomputed")),
        {"estimator__C": grid},
        cv=StratifiedGroupKFold(4, shuffle=True, random_state=1),
    ).fit(gram, labels, groups=TEXTS)
    assert record["chosen"]["C"] == search.best_params_["estimator__C"]
    assert record["validated"] == pytest.approx(100 * search.best_score_, abs=0.2)
    new = GRAM[100:, :100]
    assert stored(model, tmp_path).predict(new).tolist() == search.predict(new).tolist()


@pytest.mark.parametrize("gamma", [0, 0.3])
def test_the_stored_svr_equals_scikit_learn(tmp_path, gamma):
    model = training.fit_svr(X[:100] * 7, SCORES[:100], C=3, epsilon=0.2, gamma=gamma)
    svr = SVR(C=3, epsilon=0.2, kernel="rbf" if gamma else "linear", gamma=gamma or "scale")
    expected = make_pipeline(StandardScaler(), svr).fit(X[:100] * 7, SCORES[:100])
    found = stored(model, tmp_path).predict(X[100:] * 7)
    np.testing.assert_allclose(found, expected.predict(X[100:] * 7), atol=1e-9)


def test_the_svr_search_finds_that_a_parabola_is_not_a_line():
    grid = {"C": [10], "epsilon": [5, 0.1], "gamma": [0, 0.1]}
    _, record = training.train_regressor(X[:100], SCORES[:100], TEXTS, folds=3, seed=0, **grid)
    assert record["chosen"] == {"C": 10, "epsilon": 0.1, "gamma": 0.1}


def test_the_iteration_cap_is_reported(monkeypatch, caplog):
    monkeypatch.setattr(training, "MAX_ITERATIONS", 3)
    _, record = training.train_classifier(
        GRAM[:100, :100] * 1e9, LABELS[:100], TEXTS, C=[1], folds=2, seed=0
    )
    assert record["capped_fits"] == 9
    assert "9 fit(s) stopped at the cap" in caplog.text


@pytest.mark.parametrize(("labels", "cause"), [("aaaa", "only one class"), ("aaab", "'b' has 1")])
def test_too_few_examples(labels, cause):
    with pytest.raises(InputError, match=cause):
        training.train_classifier(np.eye(4), np.array([*labels]), TEXTS[:4], C=[1], folds=2, seed=0)


def test_intervals_agree_with_theory():
    found = score("accuracy", np.ones(500), 1.0 * (np.arange(500) < 450), seed=0)
    assert found == pytest.approx((90, *stats.binom.ppf([0.025, 0.975], 500, 0.9) / 5), abs=0.21)
    x, noise = np.random.default_rng(1).normal(size=(2, 750))
    exact = stats.pearsonr(x, x + noise)
    found = score("pearson", x, x + noise, seed=0)
    assert found.value == pytest.approx(exact.statistic)
    assert found[1:] == pytest.approx(tuple(exact.confidence_interval()), abs=0.007)
    assert np.isnan(score("pearson", x, np.ones(750), seed=0)).all()


def test_the_bag_of_words_is_binary_and_normalised():
    texts = ["a a B", "b c d e"]
    bags = bag_vectors([[Word(w, w, "X", -1, "dep") for w in text.split()] for text in texts])
    np.testing.assert_allclose((bags @ bags.T).toarray(), [[1, 8**-0.5], [8**-0.5, 1]])


def test_labels_stay_text_in_a_table(tmp_path):
    write_tsv(tmp_path / "t.tsv", pd.DataFrame({"gold": ["NA", "=1+1", "-1", '"x', "007"]}))
    assert list(read_tsv(tmp_path / "t.tsv", as_text=True).gold) == [
        "NA",
        "'=1+1",
        "-1",
        '"x',
        "007",
    ]

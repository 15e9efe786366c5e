"""`evaluate` against scikit-learn, scipy and the estimators' own predictions."""

import json

import numpy as np
import pytest
from forged_models import KEPT, TREES
from made_up import sentences
from samples import LABELS, NEW_LABELS, NEW_TEXTS, TEXTS
from scipy import stats
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import MultiLabelBinarizer
from structured_rows import NEW, both, candidates, entailments, label_sets, prices, relations

from treekernels import (
    InputError,
    PairClassifier,
    PairRanker,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    evaluate,
    load_model,
)
from treekernels.analysis.outcomes import with_known_labels
from treekernels.data.groups import row_digests

WORDS = ["red", "green", "blue", "grey"]


def noisy(rows, seed):
    """Texts whose commonest word is their label, more often than not."""
    random = np.random.default_rng(seed)
    y = random.choice(WORDS, rows, p=[0.4, 0.3, 0.2, 0.1]).tolist()
    X = [
        " ".join([own, *random.choice(WORDS, 2), rest])
        for own, rest in zip(y, sentences(rows, seed, 3), strict=True)
    ]
    return X, y


@pytest.fixture(scope="module")
def colours():
    return TextClassifier("ridge_ngrams").fit(*noisy(60, 0)), *noisy(150, 1)


def test_the_metrics_of_classes_are_those_of_scikit_learn(colours):
    model, X, y = colours
    result, predicted = evaluate(model, X, y), model.predict(X)
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "macro_f1": metrics.f1_score(y, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(y, predicted),
    }
    assert {k: v.value / 100 for k, v in result.metrics.items()} == pytest.approx(expected)
    assert all(low < value < high for value, low, high in result.metrics.values())
    assert result.notices == []


def test_precision_and_recall_are_those_of_scikit_learn(colours):
    model, X, y = colours
    result, predicted = evaluate(model, X, y), model.predict(X)
    found = [
        [c.precision / 100, c.recall / 100, c.f1 / 100, c.rows] for c in result.classes.values()
    ]
    assert np.allclose(np.transpose(found), metrics.precision_recall_fscore_support(y, predicted))


def test_the_confusions_are_those_of_scikit_learn_and_the_commonest_is_first(colours):
    model, X, y = colours
    result, predicted = evaluate(model, X, y), model.predict(X)
    matrix, names = metrics.confusion_matrix(y, predicted), sorted(WORDS)
    wrong = {(names[a], names[b], n) for (a, b), n in np.ndenumerate(matrix) if n and a != b}
    assert {*result.confusions} == wrong
    assert result.confusions[0].rows == max(n for _, _, n in wrong)


def test_calibration_and_coverage_follow_the_probabilities(colours):
    from sklearn.calibration import calibration_curve

    model, X, y = colours
    result, right = evaluate(model, X, y), model.predict(X) == y
    confidence = model.predict_proba(X)[
        range(len(X)), model.classes_.searchsorted(model.predict(X))
    ]
    _, means, rates = np.transpose(result.calibration)
    assert np.allclose([rates / 100, means], calibration_curve(right, confidence, n_bins=10))
    assert len(result.coverage) > 2
    for least, answered, accuracy in result.coverage:
        kept = confidence >= least
        assert (answered, accuracy) == pytest.approx((100 * kept.mean(), 100 * right[kept].mean()))


def test_the_worst_errors_have_the_widest_margins(colours):
    model, X, y = colours
    decisions = model.decision_function(X)
    margins = decisions.max(axis=1) - decisions[range(len(y)), model.classes_.searchsorted(y)]
    worst = evaluate(model, X, y).worst_errors
    assert [error.row for error in worst] == np.argsort(-margins)[:10].tolist()
    assert all((X[row], y[row]) == (text, gold) != (text, said) for row, text, gold, said in worst)


def test_two_models_get_mcnemars_test_however_they_spell_their_labels(colours):
    _, X, y = colours
    (few, labels), y = noisy(60, 0), np.array([WORDS.index(own) for own in y])
    labels = np.array([WORDS.index(own) for own in labels])
    first = TextClassifier("ridge_ngrams").fit(few, labels)
    second = TextClassifier("ridge_ngrams").fit(few[:8], labels[:8].astype(str))
    a, b = first.predict(X) == y, second.predict(X).astype(int) == y
    result = evaluate(first, X, y, against=second)
    theirs = result.comparison["accuracy"]
    assert theirs[:3] == evaluate(second, X, y).metrics["accuracy"]
    assert theirs.difference == pytest.approx(100 * (a.mean() - b.mean()))
    assert theirs.p == pytest.approx(stats.binomtest((a & ~b).sum(), (a != b).sum()).pvalue)
    assert "Model 1 has the better accuracy" in str(result)
    assert "Model 1 has the better" not in str(evaluate(second, X, y, against=first))
    assert "no significant difference" in str(evaluate(first, X, y, against=first))


def test_an_unseen_label_is_an_error_with_a_notice(colours, caplog):
    model, X, _ = colours
    y = [*model.predict(X[:37]).tolist(), "pink", "pink", "teal"]
    result = evaluate(model, X[:40], y)
    assert result.metrics["accuracy"].value == pytest.approx(100 * 37 / 40)
    assert result.unseen_labels == {"pink": 2, "teal": 1}
    assert result.notices == caplog.messages
    assert "'pink', 'teal', so 3 row(s) count as errors" in caplog.text
    assert result.to_dict()["classes"]["pink"]["precision"] is None
    assert evaluate(model, X[:2], ["pink"] * 2).metrics["accuracy"].value == 0


@pytest.mark.parametrize(
    ("given", "known", "expected"),
    [
        (["1", "2.0", "+3", "04", "x"], [1, 2, 3, 4], [1, 2, 3, 4, "x"]),
        ([1, 2.0, 3, 5], ["1", "2", "+3"], ["1", "2", "+3", 5]),
        (["TRUE", "0"], [False, True], [True, False]),
        ([True, False], ["0", "1"], ["1", "0"]),
        (["A", "a", "b"], ["A", "a", "B"], ["A", "a", "B"]),
        (["1.10", "true"], ["1.1", "1"], ["1.10", "true"]),
        ([("10", "9", "x"), ()], [9, 10], [(9, 10, "x"), ()]),
    ],
)
def test_labels_are_matched_across_types(given, known, expected):
    assert repr(with_known_labels(given, known)) == repr(expected)


@pytest.mark.parametrize("name", ["tfidf", "ridge_ngrams"])
@pytest.mark.parametrize("landmarks", [None, 5])
def test_every_training_row_is_found_again(name, landmarks, tmp_path):
    TextClassifier(name, landmarks=landmarks).fit(TEXTS, LABELS).save(tmp_path)
    model = load_model(tmp_path)
    result = evaluate(model, NEW_TEXTS + [t.upper() + "!" for t in TEXTS], NEW_LABELS + LABELS)
    assert result.in_training == ("all rows", list(range(len(NEW_TEXTS), result.rows)))
    rest = 100 * model.score(NEW_TEXTS, NEW_LABELS)
    assert result.notices[-1].count(f"On the other rows, its accuracy is {rest:.1f} (")


def test_the_digests_stay_those_that_models_have_stored():
    assert row_digests(["B, c!", "<e1>a</e1>"], 2).tobytes().hex() == "a74ae6d8f8b60c1b"


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_says_what_was_checked(version):
    model = load_model(KEPT / f"{version}/texts")
    kept = [tree for trees in model._model.examples.trees.values() for tree in trees]
    result = evaluate(model, kept[:2], model.classes_[:2])
    assert result.in_training == ("support vectors", [0, 1])
    assert f"only among its {len(kept)} support vectors" in result.notices[-1]
    assert "gives no probabilities" in result.to_html() or result.calibration


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_without_texts_says_that_nothing_was_checked(version):
    pairs = [(TREES[0], tree) for tree in TREES]
    result = evaluate(load_model(KEPT / f"{version}/scores"), pairs, range(len(pairs)))
    assert result.in_training == ("nothing", []) and "keeps no texts" in result.notices[-1]
    assert "There are no explanations" in result.to_html()


def test_the_metrics_of_scores_are_those_of_scipy():
    model, (X, y) = TextRegressor("ridge_ngrams").fit(*both(prices)), both(prices, NEW * 5)
    y = y + np.random.default_rng(0).normal(0, 900, len(y)).round(-2)
    result, predicted = evaluate(model, X, y), model.predict(X)
    expected = {
        "pearson": stats.pearsonr(y, predicted).statistic,
        "spearman": stats.spearmanr(y, predicted).statistic,
        "mae": metrics.mean_absolute_error(y, predicted),
    }
    assert {k: v.value for k, v in result.metrics.items()} == pytest.approx(expected)
    low, high = model.predict_interval(X).T
    assert result.calibration[0].right == pytest.approx(100 * ((low <= y) & (y <= high)).mean())
    assert result.worst_errors[0].row == abs(y - predicted).argmax()
    assert "Size of the errors" in result.to_html()
    assert evaluate(model, X[:1], y[:1]).to_dict()["metrics"]["pearson"]["value"] is None


def test_sets_of_labels_as_lists_and_as_columns():
    known, labels = both(label_sets)
    X, y = known[:8], [("post",), ("money", "post"), (), ("money",), *labels[4:8]]
    columns = MultiLabelBinarizer().fit(labels).transform
    listed = TextClassifier("ridge_ngrams").fit(known, labels)
    marked = TextClassifier("ridge_ngrams").fit(known, columns(labels))
    micro = 100 * metrics.f1_score(columns(y), marked.predict(X), average="micro")
    for result in evaluate(marked, X, columns(y)), evaluate(listed, X, y):
        assert [own.value for own in result.metrics.values()] == pytest.approx([micro, 50])
        assert sorted(error.row for error in result.worst_errors) == [0, 1, 2, 3]
    swapped, missed = ("post", "money", 1), ("money", None, 2)
    assert {*result.confusions} == {swapped, missed, (None, "money", 1), (None, "post", 1)}
    assert "money against post" in result.to_html()
    for model, wrong in (marked, y), (listed, columns(y)), (listed, ["post"] * len(X)):
        with pytest.raises(InputError, match="as in fit"):
            evaluate(model, X, wrong)


def test_a_ranking_is_scored_by_query():
    model, (X, y) = PairRanker("ridge_word_edits").fit(*both(candidates)), both(candidates, NEW)
    X, y = [*X, ("Who?", "Nobody.")], [1, 0, 0, *y[3:], 0]
    result = evaluate(model, X, y)
    assert result.metrics["map"].value == pytest.approx(model.score(X, y))
    assert "leave out 1 of the 3 queries" in result.notices[0]
    assert [error.row for error in result.worst_errors] == [1]
    assert result.coverage[0] == pytest.approx((0, 100, 100 / 3))
    assert f"relevant, rank {model.rank(X)[0]}" in result.to_html()


@pytest.mark.parametrize(
    ("model", "kind", "metric"),
    [
        (RelationClassifier("auto_treeless"), relations, "f1"),
        (PairClassifier("ridge_word_edits", metric="mcc"), entailments, "mcc"),
    ],
)
def test_relations_and_pairs_have_their_main_metric_and_explained_errors(model, kind, metric):
    X, y = both(kind, NEW)
    result = evaluate(model.fit(*both(kind)), X, y := y[1:] + y[:1])
    assert next(iter(result.metrics)) == metric
    assert result.metrics["accuracy"].value == pytest.approx(100 * model.score(X, y))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"] == len(y)
    assert result._repr_html_().count('class="explanation"') == len(result.worst_errors) > 0


def test_bad_arguments_are_refused(colours):
    model, X, y = colours
    with pytest.raises(NotFittedError):
        evaluate(TextClassifier(), X, y)
    with pytest.raises(TypeError, match="expected a fitted estimator"):
        evaluate("folder", X, y)
    with pytest.raises(InputError, match="X has 150 row.*y has 3"):
        evaluate(model, X, y[:3])
    with pytest.raises(InputError, match=r"y\[1\] is None"):
        evaluate(model, X[:2], ["red", None])
    with pytest.raises(InputError, match="cannot be compared"):
        evaluate(model, X, y, against=load_model(KEPT / "2/scores"))

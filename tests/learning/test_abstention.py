"""Withholding answers: familiarity against refits, and its cost and catch on new rows."""

import numpy as np
import pytest
from made_up import sentences, topics
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from treekernels import (
    InputError,
    PairClassifier,
    TextClassifier,
    TextRegressor,
    Tree,
    evaluate,
    load_model,
)
from treekernels.learning.abstention import ALPHA, _familiarity
from treekernels.learning.validation import GroundTruth

TRAINING, (NEW, LABELS), (OTHERS, _) = (
    topics([80] * 3),
    topics([200] * 3, 1),
    topics([50] * 2, 2, 3),
)


@pytest.fixture(scope="module")
def model():
    return TextClassifier("ridge_ngrams", abstain=0.1).fit(*TRAINING)


@pytest.mark.parametrize(
    "columns", [None, np.arange(30), np.arange(0, 30, 2)], ids=["vectors", "all", "some"]
)
def test_held_out_familiarity_is_that_of_refits_without_the_group(columns):
    random = np.random.default_rng(0)
    vectors, (gold, said) = random.normal(size=(30, 50)), random.integers(3, size=(2, 30))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    gram, groups = vectors @ vectors.T, np.arange(30) // 3
    matrix, kept = (vectors, np.arange(30)) if columns is None else (gram[:, columns], columns)
    weights, held_out = _familiarity(matrix, columns, said, GroundTruth(gold, groups, False, 5, 0))

    def by_definition(row, own):
        dual = np.linalg.solve(gram[np.ix_(own, own)] + ALPHA * np.eye(len(own)), np.ones(len(own)))
        return gram[row, own] @ dual

    for row, label in enumerate(said):
        own = kept[gold[kept] == label]
        assert matrix[row] @ weights[:, label] == pytest.approx(by_definition(row, own), abs=1e-5)
        assert held_out[row] == pytest.approx(by_definition(row, own[groups[own] != groups[row]]))


@pytest.mark.parametrize(
    "settings",
    [{"kernel": "ridge_ngrams"}, {"kernel": "ridge_ngrams", "landmarks": 120}, {"kernel": "tfidf"}],
    ids=str,
)
def test_it_withholds_its_share_of_ordinary_texts_and_those_of_no_class(settings):
    model = TextClassifier(**settings, abstain=0.1).fit(*TRAINING)
    assert 0.03 < np.mean(model.withheld(NEW) != "") < 0.16
    assert np.mean(model.withheld(OTHERS) != "") > 0.9
    assert model.predict(["?", "我的卡丢了"]).tolist() == [None, None]


@pytest.mark.parametrize("classes", [3, 5])
def test_texts_from_templates_are_answered_and_others_are_not(classes):
    def rows(seed):
        numbers = np.random.default_rng(seed).integers(1e5, size=len(labels))
        return [f"{templates[own]} {n}" for own, n in zip(labels, numbers, strict=True)]

    labels, templates = np.arange(classes).repeat(10), sentences(classes)
    model = TextClassifier("ridge_ngrams", abstain=0.05).fit(rows(0), labels)
    assert model.score(rows(1), labels) > 0.8 and all(model.withheld(OTHERS))


def test_one_example_of_each_class_cannot_show_what_is_ordinary():
    with pytest.raises(InputError, match="several distinct examples"):
        TextClassifier("ridge_ngrams", abstain=0.05).fit(sentences(4), [*"abcd"])


def test_an_explanation_says_that_the_answer_is_withheld(model, caplog):
    model.explain(OTHERS[0])
    assert "withholds its answer" in caplog.text and "unfamiliar" in caplog.text


def test_a_linear_model_abstains_without_training_rows():
    def trees(texts):
        return [
            Tree.parse(f"(S {' '.join(f'({word} x)' for word in text.split()[:4])})")
            for text in texts
        ]

    model = TextClassifier("dt_ptk_lct", abstain=0.1, config={"distributed": {"dim": 512}})
    model.fit(trees(TRAINING[0]), TRAINING[1])
    assert not model._model.examples.texts
    assert (
        np.mean(model.withheld(trees(NEW)) != "")
        < 0.2
        < 0.6
        < np.mean(model.withheld(trees(OTHERS)) != "")
    )


def test_a_text_of_two_classes_is_doubtful(model):
    both = [f"{a} {b}" for a, b in zip(NEW[:200], NEW[-200:], strict=True)]
    assert "doubtful" in model.withheld(both)


def test_an_svm_on_a_pairs_features_has_only_its_doubt():
    texts = sentences(60)
    rows = [
        (a, a[: 7 * (at % 8)] + b)
        for at, (a, b) in enumerate(zip(texts, sentences(60, 1), strict=True))
    ]
    rows = [tuple(Tree("S", tuple(map(Tree, text.split()))) for text in row) for row in rows]
    model = PairClassifier("svm_bow", abstain=0.3).fit(rows, np.arange(60) % 8 > 3)
    assert {*model.withheld(rows)} == {"", "doubtful"}


def test_the_answers_that_it_gives_are_those_without_abstention(model, tmp_path):
    model.save(tmp_path)
    answers, loaded = model.predict(NEW + OTHERS), load_model(tmp_path)
    given = model.withheld(NEW + OTHERS) == ""
    always = clone(loaded).set_params(abstain=None).fit(*TRAINING).predict(NEW + OTHERS)
    assert answers.tolist() == np.where(given, always, None).tolist()
    assert loaded.abstain == 0.1 and loaded.predict(NEW + OTHERS).tolist() == answers.tolist()
    assert model.score(NEW, LABELS) == np.mean(answers[: len(NEW)] == LABELS) < 1
    assert "withholds its answer on about 10%" in loaded.report()


def test_evaluate_scores_the_unknown_label_as_one_to_withhold(model):
    X, y = NEW + OTHERS, LABELS + ["none"] * len(OTHERS)
    result, answers = evaluate(model, X, y, unknown_label="none"), model.predict(X)
    own, inside = result.withholding, np.array(y) != "none"
    assert (result.rows, own.out_of_scope, result.unseen_labels) == (600, 100, {})
    assert own.accuracy_in_scope.value == pytest.approx(100 * np.mean(answers[inside] == LABELS))
    assert own.recall_out_of_scope.value == pytest.approx(
        100 * np.mean([a is None for a in answers[~inside]])
    )
    trust = model._model.judge(model._model.texts(X)).trust.sum(axis=1)
    assert own.auroc.value == pytest.approx(100 * roc_auc_score(inside, trust))
    withheld, accuracy, recall = np.transpose(own.curve)
    assert withheld[0] == 0 and accuracy[0] == result.metrics["accuracy"].value
    assert (np.diff(accuracy) <= 0).all() and (np.diff(recall) >= 0).all()
    assert "recall of 100 out of scope" in str(result)


def test_a_model_that_always_answers_gets_the_curve_of_its_confidence():
    model = TextClassifier("ridge_ngrams").fit(*TRAINING)
    result = evaluate(model, NEW + OTHERS, LABELS + ["-1"] * len(OTHERS), unknown_label=-1)
    assert result.withholding.recall_out_of_scope.value == 0 < result.withholding.curve[-1][-1]
    assert evaluate(model, NEW, LABELS).withholding is None


@pytest.mark.parametrize(
    ("labels", "unknown", "cause"),
    [
        (["c0", "oos"], "c0", "one of the model's classes"),
        (["c0", "oos"], "none", "some have 'oos'"),
        (["oos", "oos"], "oos", "every row"),
    ],
)
def test_an_unknown_label_that_cannot_be_meant_is_refused(model, labels, unknown, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(model, NEW[:2], labels, unknown_label=unknown)


@pytest.mark.parametrize("share", [5, -0.1, float("nan"), True, "0.05"])
def test_the_share_is_checked(share):
    with pytest.raises(InputError, match="abstain is a share"):
        TextClassifier("tfidf", abstain=share).fit(*TRAINING)


def test_only_classes_can_be_withheld():
    with pytest.raises(InputError, match="abstain is not for texts with sets of labels"):
        TextClassifier("tfidf", abstain=0.1).fit(TRAINING[0], [{own} for own in TRAINING[1]])
    with pytest.raises(InputError, match="not for texts with scores"):
        evaluate(TextRegressor("tfidf").fit(NEW[:9], range(9)), NEW[:2], [1, 2], unknown_label=1)

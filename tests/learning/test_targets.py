"""Scores in any unit, sets of labels, rankings and relations: their learning and their metrics."""

from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics
from sklearn.svm import SVR

from treekernels import InputError
from treekernels.data.datasets import gold_array
from treekernels.data.rows import Shape
from treekernels.learning.calibration import Sigmoid, fit_sigmoid
from treekernels.learning.intervals import paired_tests, score
from treekernels.learning.metrics import measure, plain_name, ranks
from treekernels.learning.validation import GroundTruth
from treekernels.learning.weights import Values, feature_kernel, standardised
from treekernels.models.config import checked_config
from treekernels.models.resolve import training_of
from treekernels.models.tasks import PAIR_SCORES, RANKING, task_for

RANDOM = np.random.default_rng(0)
POINTS, NOISE = RANDOM.normal(size=(200, 3)), RANDOM.normal(size=200)
GRAM, NONE = feature_kernel(POINTS, POINTS, 0.2), np.empty((200, 0))
NEW = np.arange(150, 200)
QUERIES = np.arange(200) // 5
LABEL_SETS = task_for(Shape(sets=True))


def ridge(task, spread=1.0):
    training = training_of("ridge", task, checked_config({"ridge": {"spread": spread}}))
    return training._replace(grid=training.grid | {"shares": {"rbf": 1}})


def learnt(training, gold, landmarks=None, queries=None):
    """From the first 150 rows: the record, and the predictions for the others."""
    features = NONE if training.leaves_one_out else POINTS
    gram = GRAM if landmarks is None else GRAM[:, landmarks]
    values = Values(
        features, features, {} if training.learner == "svr" else {"rbf": gram}, landmarks
    )
    groups = np.arange(150) if queries is None else queries[:150]
    targets = GroundTruth(gold[:150], groups, training.task.scored, 3, 0)
    targets.queries = None if queries is None else queries[:150]
    weights, record = training.fit(values, targets)
    return record, weights.predict(values, NEW)


@pytest.mark.parametrize(
    ("learner", "landmarks"),
    [("svr", None), ("svr", np.arange(40)), ("blend", None), ("ridge", None)],
)
def test_regression_does_not_depend_on_the_unit(learner, landmarks):
    gold = np.sin(POINTS[:, 0]) + POINTS[:, 1] + 0.1 * NOISE
    config = checked_config({"svr": {"gamma": [0.3]}})
    training = (
        ridge(PAIR_SCORES) if learner == "ridge" else training_of(learner, PAIR_SCORES, config)
    )
    record, expected = learnt(training, gold, landmarks)
    assert metrics.r2_score(gold[NEW], expected) > 0.8
    assert 0.75 < np.mean(abs(gold[NEW] - expected) <= record.calibration.margin) < 1
    for factor, offset in (1e-3, 0), (1e4, -1e6):
        scaled, predicted = learnt(training, factor * gold + offset, landmarks)
        np.testing.assert_allclose((predicted - offset) / factor, expected, atol=0.02)
        assert scaled.calibration.margin / factor == pytest.approx(
            record.calibration.margin, abs=0.02
        )


def test_a_users_c_and_epsilon_are_in_the_scores_unit():
    gold, settings = 1000 * (POINTS[:, 0] + NOISE), {"C": 30.0, "epsilon": 200.0, "gamma": 0.3}
    config = checked_config({"svr": {key: [value] for key, value in settings.items()}})
    record, predicted = learnt(training_of("svr", PAIR_SCORES, config), gold)
    points, mean, scale = standardised(POINTS[:150])
    expected = SVR(**settings).fit(points, gold[:150]).predict((POINTS[NEW] - mean) / scale)
    np.testing.assert_allclose(predicted, expected, atol=2)
    assert record.chosen == settings


def test_a_row_gets_each_label_that_fits():
    gold = gold_array(tuple(np.array([*"abc"])[point > 0.3].tolist()) for point in POINTS)
    record, predicted = learnt(ridge(LABEL_SETS), gold)
    assert () in list(predicted) and ("a", "b") in list(predicted)
    found = measure("micro_f1", gold[NEW], predicted)
    both = ([[label in own for label in "abc"] for own in each] for each in (gold[NEW], predicted))
    assert found == pytest.approx(100 * metrics.f1_score(*both, average="micro")) and found > 85
    assert record.validated.value == pytest.approx(found, abs=10)
    never_empty = gold_array(own or ("d",) for own in gold)
    assert all(learnt(ridge(LABEL_SETS), never_empty)[1])


def test_a_label_that_one_row_has_is_not_known_by_its_name_when_that_is_held_out():
    own = [("a", "b")] + [("a",), ("c",)] * 5
    names, none = [("a",), ("b",), ("c",)], np.empty((14, 0))
    truth = GroundTruth(gold_array(own + names), np.arange(14), False, 3, 0, names=3)
    values = Values(none, none, {"rbf": truth.one_hot @ truth.one_hot.T})
    weights, record = ridge(LABEL_SETS).fit(values, truth)
    assert weights.predict(values, np.arange(1))[0] == ("a", "b") and record.held_out[0] == ("a",)


def test_preferences_are_the_preference_kernel_and_win_where_queries_differ():
    gold = POINTS[:, 0] + 5 * NOISE[QUERIES]
    record, predicted = learnt(ridge(RANKING, spread=0), gold, queries=QUERIES)
    assert record.chosen["preferences"] == 1
    pairs = [(a, b) for a, b in combinations(range(150), 2) if QUERIES[a] == QUERIES[b]]
    first, second = np.transpose(pairs)
    against = GRAM[:, first] - GRAM[:, second]
    kernel = against[first] - against[second]  # each query's 5 rows make 5 times their variance
    alpha = 5 * record.chosen["alpha"] * np.eye(len(pairs))
    expected = against[NEW] @ np.linalg.solve(kernel + alpha, gold[first] - gold[second])
    np.testing.assert_allclose(predicted - predicted.mean(), expected - expected.mean(), atol=0.02)


def test_a_ranking_needs_candidates_to_order():
    with pytest.raises(InputError, match="no query has candidates with different"):
        learnt(ridge(RANKING), QUERIES % 2.0, queries=QUERIES)


def test_map_and_mrr():
    gold, predicted = 1.0 * (NOISE > 0.5), POINTS[:, 0] + NOISE
    own = [q == QUERIES for q in range(40) if 0 < gold[q == QUERIES].sum() < 5]
    precisions = [metrics.average_precision_score(gold[q], predicted[q]) for q in own]
    assert len(own) < 40
    assert measure("map", gold, predicted, QUERIES) == pytest.approx(np.mean(precisions))
    firsts = [ranks(predicted, QUERIES)[q & (gold == 1)].min() for q in own]
    assert measure("mrr", gold, predicted, QUERIES) == pytest.approx(np.mean(1 / np.array(firsts)))
    value, low, high = score("map", gold, predicted, QUERIES, 0, QUERIES)
    assert high - low == pytest.approx(3.92 * np.std(precisions) / len(own) ** 0.5, rel=0.1)
    assert (
        paired_tests("map", gold, {"a": predicted, "b": -predicted}, QUERIES, 0, QUERIES)[0].p
        < 0.001
    )


def test_graded_scores_count_within_their_query():
    gold, predicted = np.array([3.0, 4, 0, 1]), np.array([0.0, 1, 1, 0])
    assert measure("map", gold, predicted, [*"aabb"]) == (1 + 1 / 2) / 2


def test_a_tie_earns_nothing_from_the_files_order():
    assert measure("map", np.array([1.0, 0, 0, 0]), np.zeros(4), [*"qqqq"]) == 1 / 4
    assert ranks(np.array([1.0, 3, 1, 2]), "aaab").tolist() == [2, 1, 3, 1]


def test_the_f1_of_relations_counts_direction_and_leaves_out_other():
    gold = np.array(["A(e1,e2)", "A(e2,e1)", "A(e2,e1)", "B", "Other", "Other"])
    said = np.array(["A(e1,e2)", "A(e1,e2)", "Other", "B", "B", "Other"])
    # A: 1 right of 2 given and 3 true. B: 1 right of 2 given and 1 true.
    assert measure("relation_f1", gold, said) == pytest.approx(100 * (2 / 5 + 2 / 3) / 2)
    assert measure("relation_f1", gold[4:], said[[5, 5]]) == 0


@pytest.mark.parametrize("negative", ["Other", "no_relation", "0", "False", "not-spam", "no"])
def test_f1_is_the_positive_classs(negative):
    gold, said = (
        np.where(values > 0.5, "spam", negative) for values in (NOISE, NOISE + POINTS[:, 0])
    )
    expected = 100 * metrics.f1_score(gold, said, pos_label="spam")
    assert measure("f1", gold, said) == pytest.approx(expected)


def test_the_mean_over_one_relation_is_called_f1():
    assert plain_name("relation_f1", ["cause", "Other"]) == "f1"
    assert plain_name("relation_f1", ["A(e1,e2)", "A(e2,e1)", "none"]) == "f1"
    assert plain_name("relation_f1", ["cause", "part", "Other"]) == "relation_f1"
    assert plain_name("relation_f1", ["cause", "part"]) == "relation_f1"


def test_the_sigmoid_is_recovered():
    decisions = RANDOM.normal(1000, 200, size=20_000)
    yes = RANDOM.random(20_000) < Sigmoid(0.01, -11)(decisions)
    found = fit_sigmoid(decisions, yes)
    assert [found.slope, found.offset] == pytest.approx([0.01, -11], rel=0.05)

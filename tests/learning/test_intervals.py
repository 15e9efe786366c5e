"""Intervals and paired tests, against theory, scipy and simulation."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from treekernels.learning.intervals import class_scores, paired_tests, score
from treekernels.learning.metrics import measure, weighted


def covers(found, truth):
    return found.ci_low <= truth <= found.ci_high


@pytest.mark.parametrize("right", [450, 500, 0])
def test_an_accuracy_has_wilsons_interval(right):
    found = score("accuracy", np.ones(500), 1.0 * (np.arange(500) < right), np.arange(500), seed=0)
    expected = stats.binomtest(right, 500).proportion_ci(method="wilson")
    assert found == pytest.approx((right / 5, *(100 * np.array(expected))), abs=0.1)


def test_a_correlation_has_fishers_interval():
    x, noise = np.random.default_rng(1).normal(size=(2, 750))
    exact = stats.pearsonr(x, x + noise)
    found = score("pearson", x, x + noise, np.arange(750), seed=0)
    assert found.value == pytest.approx(exact.statistic)
    assert found[1:] == pytest.approx(tuple(exact.confidence_interval()), abs=0.007)
    assert np.isnan(score("pearson", x, np.full(750, 0.1), np.arange(750), seed=0)).all()


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "mcc", "pearson", "spearman", "mae"])
def test_a_weight_counts_as_so_many_rows(metric):
    random = np.random.default_rng(0)
    gold, predicted = random.integers(4, size=(2, 30)).astype(float)
    draws = random.integers(3, size=(5, 30))
    expected = [measure(metric, gold.repeat(times), predicted.repeat(times)) for times in draws]
    assert weighted(metric, gold, predicted, None)(1.0 * draws) == pytest.approx(expected)


def test_the_auroc_is_scikit_learns():
    random = np.random.default_rng(0)
    positive, values = random.random(50) < 0.3, random.integers(8, size=50)
    expected = 100 * metrics.roc_auc_score(positive, values)
    assert measure("auroc", positive, values) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["accuracy", "mcc", "pearson", "mae"])
def test_copies_of_the_rows_do_not_narrow_an_interval(metric):
    gold, predicted = np.random.default_rng(0).integers(3, size=(2, 40)).astype(float)
    once = score(metric, gold, predicted, np.arange(40), 0)
    often = score(metric, gold.repeat(9), predicted.repeat(9), np.arange(40).repeat(9), 0)
    assert often == pytest.approx(once, rel=0.05)


@pytest.mark.parametrize("size", [1, 15], ids=["rows", "documents"])
def test_intervals_of_twelve_groups_cover_the_truth(size):
    random, groups, covered = np.random.default_rng(0), np.arange(12).repeat(size), []
    for seed in range(150):
        right = random.random(len(groups)) < random.beta(4, 1, 12)[groups]  # 80% on average
        gold = np.ones(len(groups), bool)
        f1 = class_scores(gold.tolist(), right.tolist(), groups)[True]
        covered.append(
            [covers(score("accuracy", gold, right, groups, seed), 80), covers(f1, 160 / 1.8)]
        )
    assert (np.mean(covered, axis=0) >= 0.92).all()


def test_mcnemars_test():
    gold, rows = np.zeros(100, int), np.arange(100)
    predicted = {"a": rows < 5, "b": rows % 50 > 42, "c": rows < 5}
    tests = {test[:2]: test[2:] for test in paired_tests("accuracy", gold, predicted, rows, 0)}
    assert tests["a", "b"] == pytest.approx((9, stats.binomtest(5, 19).pvalue))
    assert tests["b", "a"] == pytest.approx((-9, tests["a", "b"][1]))
    assert tests["a", "c"] == (0, 1)


def test_with_groups_it_swaps_the_models_in_whole_groups():
    random, groups = np.random.default_rng(2), np.arange(50) // 5
    a, b = random.random((2, 50)) < [[0.8], [0.55]]
    leads = np.bincount(groups, 1.0 * a - b)
    swapped = np.array(list(product([1, -1], repeat=10))) @ leads
    [test, _] = paired_tests("accuracy", np.ones(50, bool), {"a": a, "b": b}, groups, 0)
    assert 0.001 < test.p == pytest.approx(np.mean(abs(swapped) >= abs(leads.sum())))


def test_the_paired_bootstrap_against_scipys_and_on_copies():
    def difference(gold, a, b, axis):
        return stats.pearsonr(gold, a, axis=axis)[0] - stats.pearsonr(gold, b, axis=axis)[0]

    gold, noise, more, _ = np.random.default_rng(0).normal(size=(200, 4)).T
    a, b = gold + noise, gold + noise + 0.3 * more
    draws = stats.bootstrap((gold, a, b), difference, paired=True, method="percentile", rng=0)
    share = (draws.bootstrap_distribution < 0).mean()
    both, groups = {"a": a.repeat(3), "b": b.repeat(3)}, np.arange(200).repeat(3)
    [test, _] = paired_tests("pearson", gold.repeat(3), both, groups, 0)
    assert 0.01 < test.p < 0.9 and test.p == pytest.approx(2 * min(share, 1 - share), abs=0.03)


@pytest.mark.parametrize("count", [2, 3, 8])
def test_few_groups_do_not_set_equal_models_apart(count, monkeypatch):
    monkeypatch.setattr("treekernels.learning.intervals.RESAMPLES", 200)
    random, groups, found = np.random.default_rng(1), np.arange(count).repeat(20), []
    for seed in range(100):
        gold = random.random(len(groups)) < 0.5
        both = {name: gold ^ (random.random(len(groups)) < 0.25) for name in "ab"}
        found.append(paired_tests("macro_f1", gold, both, groups, seed)[0].p < 0.05)
    assert sum(found) <= 9


def test_rounding_wins_no_draw_of_a_paired_test():
    gold, predicted = np.random.default_rng(0).normal(size=(2, 30))
    both = {"plain": predicted, "in other units": 3 * predicted + 0.1}
    assert paired_tests("pearson", gold, both, np.arange(30), 0)[0].p == 1

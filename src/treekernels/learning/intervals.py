"""How sure a score is: 95% intervals and paired tests, which resample groups of rows.

`groups` numbers each row's group from 0, as `group_rows` does.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import Any, NamedTuple, NewType

import numpy as np

from treekernels.learning.metrics import PERCENTAGES, Weighted, measure, weighted
from treekernels.utils.progress import progress

RESAMPLES = 2_000
BATCH_CELLS = 30_000  # rows drawn at a time: few enough for the cache

# A cross-validated score varies more than one on test rows. Each row also trains the model that
# judges the others, which can double the variance, and the settings were chosen on the same rows.
CROSS_VALIDATED = 1.5

MetricValue = NewType("MetricValue", float)  # NaN where its metric is undefined
UNKNOWN = MetricValue(np.nan)


class Score(NamedTuple):
    """A metric's value and its 95% interval."""

    value: MetricValue
    ci_low: MetricValue = UNKNOWN
    ci_high: MetricValue = UNKNOWN


class PairedTest(NamedTuple):
    """The difference between two models' scores, and how likely it is by chance."""

    model: str
    other: str
    difference: float
    p: float  # two-sided


class ClassScores(NamedTuple):
    """One label's counts, and its rates in percent. A rate without any rows is NaN."""

    label: Any
    rows: int  # that have the label
    predicted: int  # rows that were given it
    right: int  # rows that are both
    ci_low: MetricValue = UNKNOWN  # of its F1
    ci_high: MetricValue = UNKNOWN

    @property
    def precision(self) -> float:
        return 100 * self.right / self.predicted if self.predicted else np.nan

    @property
    def recall(self) -> float:
        return 100 * self.right / self.rows if self.rows else np.nan

    @property
    def f1(self) -> float:
        return 200 * self.right / (self.rows + self.predicted)


def score(
    metric: str,
    gold: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray,
    seed: int,
    queries: Any = None,
    evidence: np.ndarray | None = None,
) -> Score:
    """Compute a metric with its interval, from its standard error over bootstrap draws of groups.

    Cross-validated predictions come with `evidence`, by which each row counts.
    """
    weights, widening = (1.0, 1.0) if evidence is None else (evidence, CROSS_VALIDATED)
    if np.isnan(value := measure(metric, gold, predicted, queries, weights)):
        return Score(UNKNOWN)
    on_draws = weighted(metric, gold, predicted, queries)
    values = _resampled(lambda times: on_draws(times * weights), groups, seed)
    error, units = np.nanstd([value, *values]), _effective_count(np.bincount(groups, evidence))
    if metric == "mae":
        factor = np.exp(widening * _quantile(units) * error / (value or 1))
        return _as_score(value, value / factor, value * factor)
    top = 100 if metric in PERCENTAGES else 1
    bottom = -top if metric in ("mcc", "pearson", "spearman") else 0
    span = top - bottom
    ends = bottom + span * _wilson((value - bottom) / span, error / span, units, widening)
    return _as_score(value, *ends)


def class_scores(
    gold: Iterable[Any], predicted: Iterable[Any], groups: np.ndarray, widening: float = 1
) -> dict[Any, ClassScores]:
    """Score each label that a row has or was given. A row has one label, or a tuple of them."""
    cases = defaultdict(list)
    for *both, group in zip(gold, predicted, groups.tolist(), strict=True):
        true, given = ({*each} if isinstance(each, tuple) else {each} for each in both)
        for label in true | given:
            cases[label].append((group, label in true, label in given))

    def scored(label: Any) -> ClassScores:
        group, true, given = np.array(cases[label]).T
        own = np.unique(group, return_inverse=True)[1]
        sizes, hits = np.bincount(own), np.bincount(own, true * given)
        # F1 is 2J / (1 + J), where the Jaccard index J is the share of these cases that are right.
        share = hits.sum() / len(own)
        error = np.linalg.norm(hits - share * sizes).item() / len(own)
        ends = _wilson(share, error, _effective_count(sizes), widening)
        counts = int(true.sum()), int(given.sum()), int(hits.sum())
        return ClassScores(label, *counts, *(200 * ends / (1 + ends)).tolist())

    # A label that the model never saw may be text among numbers.
    return {x: scored(x) for x in sorted(cases, key=lambda x: (isinstance(x, str), x))}


def paired_tests(
    metric: str,
    gold: np.ndarray,
    predicted: Mapping[str, np.ndarray],
    groups: np.ndarray,
    seed: int,
    queries: Any = None,
) -> list[PairedTest]:
    """Compare each two models both ways round, by McNemar's exact test or a paired bootstrap.

    The bootstrap gives the difference's standard error for Student's t, since its percentiles are
    far too sure where groups are few.
    """
    from scipy.special import stdtr

    def sample(own: np.ndarray) -> np.ndarray:
        if metric == "accuracy":
            return np.bincount(groups, gold == own).astype(int)
        return _resampled(weighted(metric, gold, own, queries), groups, seed)

    def p_value(a: str, b: str) -> float:
        if metric == "accuracy":
            return min(2 * _mcnemar(samples[a] - samples[b]), 1.0)
        lead = values[a] - values[b]
        if not abs(lead) > 1e-9 * abs(values[a]):  # or rounding would pick a winner
            return 1.0
        error = np.nanstd([lead, *samples[a] - samples[b]]) + 1e-9 * abs(lead)
        t = abs(lead) / error * np.sqrt(1 - 1 / units)
        # Even if one model won in every group, a coin might have done that.
        return float(max(2 * stdtr(max(units - 1, 1), -t), 0.5 ** groups.max()))

    units = _effective_count(np.bincount(groups))
    values = {model: measure(metric, gold, own, queries) for model, own in predicted.items()}
    samples = {model: sample(own) for model, own in predicted.items()}
    each = permutations(predicted, 2)
    return [PairedTest(a, b, values[a] - values[b], p_value(a, b)) for a, b in each]


def _mcnemar(leads: np.ndarray) -> float:
    """The chance of so few wins for the loser, if a coin gave each group's lead to either model.

    With a row in each group, the wins are binomial, as in McNemar's own test.
    """
    from scipy.stats import binom

    chances = np.ones(1)
    for lead, count in zip(*np.unique(abs(leads[leads != 0]), return_counts=True), strict=True):
        own = np.zeros(lead * count + 1)
        own[::lead] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = np.convolve(chances, own)
    return float(chances[: min(leads[leads > 0].sum(), -leads[leads < 0].sum()) + 1].sum())


def _resampled(metric: Weighted, groups: np.ndarray, seed: int) -> np.ndarray:
    """Compute a metric on each bootstrap draw. One seed gives every model the same draws."""
    random, count, values = np.random.default_rng(seed), groups.max() + 1, []
    batch = max(1, BATCH_CELLS // len(groups))
    for done in progress(range(0, RESAMPLES, batch), "Resampling", unit=" batches"):
        drawn = random.integers(count, size=(min(batch, RESAMPLES - done), count))
        drawn += count * np.arange(len(drawn))[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        values.append(metric(times.astype(float).take(groups, axis=1)))
    return np.concatenate(values)


def _wilson(share: float, error: float, units: float, widening: float) -> np.ndarray:
    """Wilson's interval, for as many trials as would give a share this standard error.

    Unlike the bootstrap's percentiles, it has a width where nothing went wrong. There, each of the
    `units` is a trial.
    """
    variance = max(share * (1 - share), 0)
    per_trial = error**2 / variance if min(error, variance) > 1e-9 else 1 / units
    pull = (widening * _quantile(units)) ** 2 * per_trial
    margin = np.sqrt(pull * variance + pull**2 / 4)
    return np.clip((share + pull / 2 + np.array([-margin, margin])) / (1 + pull), 0, 1)


def _quantile(units: float) -> float:
    """Student's, since the error is itself estimated from the units."""
    from scipy.special import stdtrit

    return float(stdtrit(max(units - 1, 1), 0.975))


def _effective_count(sizes: np.ndarray) -> float:
    """Kish's: how many groups of equal size would say as much as these."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def _as_score(*values: float) -> Score:
    return Score(*(MetricValue(float(value)) for value in values))

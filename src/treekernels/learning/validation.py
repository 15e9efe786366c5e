"""Cross-validation: the training rows' gold, their folds, and the choice among settings."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treekernels.data.datasets import Row, gold_array, groups_of, queries_of
from treekernels.data.groups import numbered, rows_by_key
from treekernels.learning.calibration import Calibration
from treekernels.learning.intervals import ClassScores, Score, score
from treekernels.learning.metrics import measure
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.vectors import draw_rows

log = logging.getLogger(__name__)

DIRECTIONS, DIGITS = 4, 4  # of the fingerprint by which rows count as equal

WEIGHTLESS = 1e-20  # the share that stands for a class weight of 0, so that it has a logarithm


@dataclass
class FitRecord:
    """What a fit chose, and how well that did on held-out rows."""

    validated: Score  # on the held-out rows
    chosen: dict[str, float] = field(default_factory=dict)  # the learner's settings
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)  # the kernels' options
    calibration: Calibration | None = None
    folds: int = 0
    left_out: str = "row"  # or "group" or "query": the unit that is held out
    rows: int = 0
    groups: int = 0  # in which the rows are held out
    leaking: int = 0  # rows with a text that another group has too
    landmarks: int | None = None
    dimensions: int = 0  # of the vectors that a linear model has weights for
    streamed: bool = False  # whether ridge regression had too many rows to leave out each in turn
    capped_fits: int = 0  # that stopped at the solver's limit
    alone: dict[str, Score] = field(default_factory=dict)  # each kernel's, without the others
    sample: int | None = None  # the rows behind `alone`, if those are not all
    classes: Sequence[ClassScores] = ()
    ranking: dict[str, Score] = field(default_factory=dict)  # by metric
    queries: int = 0  # that count for those
    baseline: Score | None = None  # the bag of words' held-out score, if it was asked for
    answered: Score | None = None  # the accuracy on the rows that are not withheld, if any are
    selected: str | None = None  # the model's own name, if it stands for a run's best
    held_out: Sequence[Any] = ()  # each row's prediction by a model that has not seen it
    decisions: Any = None  # the values behind `held_out`; not stored
    conflicts: Sequence[list[int]] | None = None  # as from `conflicting_duplicates`; not stored


@dataclass
class GroundTruth:
    """The training rows' classes, sets of labels or scores, with their weights and folds."""

    gold: np.ndarray  # as `gold_array` makes it
    groups: np.ndarray  # numbered from 0; rows of one group share a fold
    scored: bool
    folds: int
    seed: int
    metric: str | None = None  # to choose by, if the user has named one
    weights: np.ndarray | None = None  # of the rows, all above 0
    names: int = 0  # so many of the last rows are no examples, but the classes' own names
    queries: np.ndarray | None = None  # each row's, in a ranking
    copies: np.ndarray | None = None  # the same number for rows that are close copies

    @classmethod
    def of(
        cls, rows: Sequence[Row], scored: bool, folds: int, seed: int, ranked: bool = False
    ) -> GroundTruth:
        """Take the gold, the groups and any queries from a data set's rows."""
        gold, queries = gold_array(row.gold for row in rows), queries_of(rows) if ranked else None
        groups = groups_of(rows, ranked)
        return cls(gold, groups.numbers, scored, folds, seed, queries=queries, copies=groups.copies)

    @property
    def are_sets(self) -> bool:
        return self.gold.dtype == object

    @property
    def are_classes(self) -> bool:
        return not (self.scored or self.are_sets)

    @cached_property
    def classes(self) -> np.ndarray:
        if self.scored:
            return np.empty(0)
        return np.unique([x for own in self.gold for x in own] if self.are_sets else self.gold)

    @cached_property
    def class_index(self) -> np.ndarray:
        """Each row's class, as its index in `classes`."""
        return self.classes.searchsorted(self.gold)

    @cached_property
    def one_hot(self) -> np.ndarray:
        if not self.are_sets:
            return (self.class_index[:, None] == np.arange(len(self.classes))).astype(float)
        return np.array([[x in own for x in self.classes.tolist()] for own in self.gold], float)

    @property
    def outputs(self) -> np.ndarray:
        """The matrix that ridge regression fits: a column for each class, or one of scores."""
        return self.gold[:, None] if self.scored else self.one_hot

    @property
    def importance(self) -> np.ndarray:
        """Each row's weight, which is 1 unless the user gave weights."""
        return np.ones(len(self.gold)) if self.weights is None else self.weights

    @cached_property
    def evidence(self) -> np.ndarray:
        """How much each row tells: copies share the worth of one row, and so keep their votes.

        Copies with different gold values, such as "turn it on" and "turn it off", count in full.
        """
        if self.copies is None:
            return np.ones(len(self.gold))
        own = numbered(zip(self.copies.tolist(), self.gold.tolist(), strict=True))
        most = np.zeros(self.copies.max() + 1)
        np.maximum.at(most, self.copies, np.bincount(own)[own])
        return 1 / most[self.copies]

    @property
    def class_weights(self) -> np.ndarray:
        """The mean weight of each class's rows."""
        return np.bincount(self.class_index, self.importance) / np.bincount(self.class_index)

    @property
    def relative_importance(self) -> np.ndarray:
        """Each row's evidence times its weight over its class's, which becomes an offset."""
        means = self.class_weights[self.class_index] if self.are_classes else self.importance.mean()
        return self.evidence * self.importance / means

    @cached_property
    def testable(self) -> np.ndarray:
        """A mask of the rows whose class has weight, and is known when their group is left out."""
        if not self.are_classes:
            return np.ones(len(self.gold), bool)
        weighs = self.class_weights > 2 * WEIGHTLESS * self.class_weights.max()
        return (weighs & (self.groups_by_class > 1))[self.class_index]

    @property
    def groups_by_class(self) -> np.ndarray:
        """In how many groups each class or label has rows."""
        rows, labels = self.one_hot.nonzero() if self.are_sets else (slice(None), self.class_index)
        distinct = {*zip(labels.tolist(), self.groups[rows].tolist(), strict=True)}
        return np.bincount([own for own, _ in distinct], minlength=len(self.classes))

    @property
    def judged_by(self) -> str:
        """The user's metric, or else the usual one for this gold."""
        usual = "pearson" if self.scored else "micro_f1" if self.are_sets else "accuracy"
        return self.metric or (usual if self.queries is None else "map")

    def measure(self, predicted: np.ndarray, rows: Any = slice(None)) -> float:
        queries = None if self.queries is None else self.queries[rows]
        return measure(
            self.judged_by, self.gold[rows], predicted[rows], queries, self.evidence[rows]
        )

    def score(self, held_out: np.ndarray, metric: str = "") -> Score:
        """Score the rows' cross-validated predictions, with an interval."""
        how = self.groups, self.seed, self.queries, self.evidence
        return score(metric or self.judged_by, self.gold, held_out, *how)

    @property
    def examples(self) -> GroundTruth:
        """The rows without the classes' names."""
        return self.among(np.arange(len(self.gold) - self.names)) if self.names else self

    @cached_property
    def fold(self) -> np.ndarray:
        """Each row's fold, with the classes spread evenly. Few rows get fewer folds."""
        gold = self.gold
        if not self.are_classes or (largest := np.unique(gold, return_counts=True)[1].max()) < 2:
            return plain_folds(self.groups, self.folds, self.seed)
        count = min(count_groups(self.groups), self.folds, largest)
        return stratified_folds(
            self.class_index, self.groups, count, self.seed % 2**32, self.evidence
        )

    @property
    def fold_masks(self) -> np.ndarray:
        """For each fold, a mask of its rows."""
        return self.fold == np.unique(self.fold)[:, None]

    def among(self, rows: np.ndarray) -> GroundTruth:
        """Select some rows, by their indices in ascending order."""
        return replace(
            self,
            gold=self.gold[rows],
            groups=numbered(self.groups[rows].tolist()),
            weights=None if self.weights is None else self.weights[rows],
            queries=None if self.queries is None else self.queries[rows],
            copies=None if self.copies is None else self.copies[rows],
            names=int((rows >= len(self.gold) - self.names).sum()),
        )

    def sample(self, size: int) -> tuple[np.ndarray, GroundTruth]:
        """Draw rows to tune on. They get other folds, or the score would be biased further."""
        rows = draw_rows(len(self.gold), size, self.seed)
        return rows, replace(self.among(rows), seed=self.seed + 1)


def count_groups(groups: np.ndarray) -> int:
    """Count the distinct groups, and refuse rows of which none could be held out."""
    if (distinct := len(set(groups.tolist()))) < 2:
        raise InputError("the training rows are all alike, or all of one group or query")
    return distinct


def plain_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Give each row a random fold, which the rest of its group shares.

    The result is that of scikit-learn's shuffled GroupKFold, whose import takes over a second.
    """
    order = np.random.RandomState(seed % 2**32).permutation(np.unique(groups))
    fold = np.empty(len(groups), int)
    for index, held in enumerate(np.array_split(order, min(count_groups(groups), folds))):
        fold[np.isin(groups, held)] = index
    return fold


def stratified_folds(
    own: np.ndarray, groups: np.ndarray, count: int, seed: int, weights: Any = 1
) -> np.ndarray:
    """Give each row a fold, keeping each group whole and spreading each class evenly.

    Classes, groups and folds are numbered from 0 without gaps. The most lopsided groups choose
    first. The result is that of scikit-learn's shuffled StratifiedGroupKFold, which is many times
    slower since it tries one fold at a time.
    """
    contents = np.zeros((groups.max() + 1, own.max() + 1))
    np.add.at(contents, (groups, own), weights)
    order = np.random.RandomState(seed).permutation(len(contents))
    order = order[np.argsort(-contents[order].std(axis=1), kind="stable")]
    sizes, into = contents.sum(axis=0), np.eye(count)[:, :, None]
    filled, fold = np.zeros((count, len(sizes))), np.empty(len(contents), int)
    for group in order:
        spreads = ((filled + into * contents[group]) / sizes).std(axis=1).mean(axis=1)
        fold[group] = _most_even_fold(spreads.tolist(), filled.sum(axis=1).tolist())
        filled[fold[group]] += contents[group]
    return np.unique(fold[groups], return_inverse=True)[1]


def _most_even_fold(spreads: list[float], rows: list[float]) -> int:
    """Pick the fold with the least spread or, among those equal within rounding, fewest rows."""
    best = 0
    for fold, spread in enumerate(spreads):
        tied = spread - spreads[best] <= 1e-8 + 1e-5 * spreads[best]
        if spread < spreads[best] or tied and rows[fold] < rows[best]:
            best = fold
    return best


class Trial(NamedTuple):
    """One combination of settings, cross-validated."""

    settings: dict[str, float]
    held_out: np.ndarray  # each row's prediction by a model that did not see its fold
    capped: int  # fits that stopped at the solver's limit
    weights: Any  # from all rows; or a function that fits them, and also returns `capped`
    decisions: Any = None  # the values behind `held_out`, if those are classes


def choose(
    search: Iterable[Trial], truth: GroundTruth, count: int | None = None
) -> tuple[Any, FitRecord]:
    """Pick the first best trial, and return its weights and the record of the search.

    The best has the fewest errors, the least squared error, or the highest value of the user's
    metric. For the record's score, each fold is predicted by the trial that is best on the other
    folds, so that the choice does not bias it. `count` is the number of trials, for progress.
    """
    trials, gold = list(progress(search, "Cross-validating", count, unit=" settings")), truth.gold
    losses = np.array(
        [np.square(t.held_out - gold) if truth.scored else t.held_out != gold for t in trials]
    )

    def best_on(rows: np.ndarray) -> Trial:
        if not truth.scored and truth.metric not in (None, "accuracy"):
            return max(trials, key=lambda trial: truth.measure(trial.held_out, rows))
        return trials[(losses * truth.importance * truth.evidence)[:, rows].sum(axis=1).argmin()]

    held_out, best = trials[0].held_out.copy(), best_on(np.ones(len(gold), bool))
    for held in truth.fold_masks:
        held_out[held] = best_on(~held).held_out[held]
    weights, capped = best.weights() if callable(best.weights) else (best.weights, 0)
    if capped := capped + sum(trial.capped for trial in trials):
        log.warning(
            "%d fit(s) stopped at the cap on iterations; normalise the kernel, or lower C", capped
        )
    record = held_out_record(best.decisions, truth, held_out)
    record.chosen, record.folds = best.settings, len(truth.fold_masks)
    record.capped_fits = int(capped)
    return weights, record


def trial_count(grid: Mapping[str, Sequence[float]]) -> int:
    return math.prod(len(set(line)) or 1 for line in grid.values())


def held_out_record(decisions: Any, truth: GroundTruth, predicted: np.ndarray) -> FitRecord:
    """Score the held-out predictions. `decisions` are the values behind them, if there are any."""
    values = predicted if decisions is None else decisions
    return FitRecord(truth.score(predicted), held_out=predicted.tolist(), decisions=values)


def conflicting_duplicates(values: Iterable[np.ndarray], truth: GroundTruth) -> list[list[int]]:
    """Find the sets of rows that have the same kernel values but different labels.

    Equal rows agree along a few random directions, which spares comparing each two.
    Scores may well differ, so they never conflict.
    """
    count, random = len(truth.gold) - truth.names, np.random.default_rng(0)
    if truth.scored:
        return []
    fingerprints = np.hstack(
        [own[:count] @ random.standard_normal((own.shape[1], DIRECTIONS), "f4") for own in values]
    )
    sizes = abs(fingerprints).max(axis=0)
    keys = map(tuple, (fingerprints / np.where(sizes, sizes, 1)).round(DIGITS).tolist())
    return [rows.tolist() for rows in rows_by_key(keys) if len(set(truth.gold[rows])) > 1]

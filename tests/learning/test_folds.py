import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from treekernels.learning.validation import plain_folds, stratified_folds


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("seed", range(30))
def test_the_folds_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows, classes, count = random.integers((60, 2, 2), (200, 25, 12))
    own = np.unique(random.zipf(1.5, rows) % classes, return_inverse=True)[1]
    groups = random.integers([15, rows, 100 * rows][seed % 3], size=rows)
    groups = np.unique(groups, return_inverse=True)[1]
    splits = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(own, own, groups)
    expected = [held.tolist() for _, held in splits if len(held)]
    fold = stratified_folds(own, groups, count, seed)
    assert [np.flatnonzero(fold == each).tolist() for each in range(fold.max() + 1)] == expected


@pytest.mark.parametrize(("seed", "count"), [(0, 5), (1, 2), (2, 7), (3, 100)])
def test_plain_folds_are_scikit_learns(seed, count):
    groups = np.random.default_rng(seed).integers(40, size=90)
    splits = GroupKFold(min(count, len(set(groups))), shuffle=True, random_state=seed)
    expected = [held.tolist() for _, held in splits.split(groups, groups=groups)]
    fold = plain_folds(groups, count, seed)
    assert [np.flatnonzero(fold == each).tolist() for each in range(fold.max() + 1)] == expected

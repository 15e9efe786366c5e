"""The training rows' groups and folds on disk, which all models of a task share."""

from collections.abc import Sequence

import numpy as np

from treekernels.data.datasets import Row, gold_array, groups_of
from treekernels.data.groups import Groups, Seen
from treekernels.learning.validation import GroundTruth
from treekernels.utils.files import StrPath
from treekernels.utils.store import Format

FOLDS = Format("folds", 2, older=(1,))  # the first has no groups, and no run asks for its key


def write_folds(
    path: StrPath, rows: Sequence[Row], scored: bool, folds: int, seed: int, ranked: bool
) -> None:
    """Store the groups and the folds. Models that learn nothing ask for 0 folds."""
    numbers, copies, leaking, seen = groups_of(rows, ranked)
    gold = gold_array(row.gold for row in rows)
    fold = (
        GroundTruth(gold, numbers, scored, folds, seed, copies=copies).fold
        if folds
        else numbers[:0]
    )
    arrays = {"fold": fold, "numbers": numbers, "copies": copies, **seen._asdict()}
    FOLDS.save(path, {"leaking": leaking}, **arrays)


def read_folds(path: StrPath) -> tuple[Groups, np.ndarray]:
    """The groups, and each row's fold."""
    info, arrays = FOLDS.load(path)
    seen = Seen(*(arrays[name] for name in Seen._fields))
    return Groups(arrays["numbers"], arrays["copies"], info["leaking"], seen), arrays["fold"]

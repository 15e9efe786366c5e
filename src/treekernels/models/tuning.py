"""Choosing a kernel's options on a sample of the training rows."""

from functools import lru_cache
from typing import Any

from treekernels.learning.tuning import coordinate_search, correlation_loss, soft_errors
from treekernels.learning.validation import GroundTruth
from treekernels.models.registry import Part
from treekernels.models.values import fitted, pair_features
from treekernels.trees.forest import Forest
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.vectors import texts_of_rows

# These leave the engine's blocks and cosines as they are.
_DECAYS = {"lam", "mu", "terminal_factor", "threshold", "power", "syntax_weight"}


def tune(part: Part, trees: Forest, targets: GroundTruth) -> dict[str, Any]:
    """Choose a kernel's options by a coordinate search. `trees` are the training rows'."""
    assert part.tuning
    width = part.width
    if width == 1 and not targets.are_classes:
        raise InputError("the options of a kernel on single texts are tuned for classes only")
    rows, sample = targets.sample(part.tuning.rows)
    drawn = trees.take(texts_of_rows(rows, width))

    @lru_cache(1)  # the cosines that it keeps are large
    def prepared(others: tuple[tuple[str, Any], ...]) -> tuple[Part, dict[Any, Any]]:
        return fitted(part.with_options(dict(others)), trees), {}

    def loss(options: dict[str, Any]) -> float:
        bar.update()
        others = tuple(item for item in options.items() if item[0] not in _DECAYS)
        base, blocks = prepared(others)
        trial = base.with_options({key: options[key] for key in options.keys() & _DECAYS})
        if width == 2:
            return correlation_loss(pair_features(trial, drawn, blocks)[:, 0], sample)
        return soft_errors(trial.kernel._gram(drawn, blocks), sample)

    with progress(None, f"Tuning {part.name}", unit=" settings") as bar:
        return coordinate_search(part.tuning.start, part.tuning.grid, loss)

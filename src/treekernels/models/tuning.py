"""Choosing a kernel's options on a sample of the training rows."""

from collections.abc import Sequence
from math import inf
from typing import Any

from treekernels.learning.search import Targets
from treekernels.learning.tuning import coordinate_search, correlation_loss, soft_errors
from treekernels.models.kernels import Part
from treekernels.models.values import fitted, pair_features
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.vectors import texts_of_rows

# These leave the engine's blocks and cosines as they are.
_DECAYS = {"lam", "mu", "terminal_factor", "threshold", "power", "syntax_weight"}


def tune(part: Part, trees: Sequence[Tree], targets: Targets) -> dict[str, Any]:
    """`trees` are those of the training rows."""
    assert part.tuning
    trees, width = list(trees), len(trees) // len(targets.gold)
    if width == 1 and not targets.are_classes:
        raise InputError("the options of a kernel on single texts are tuned for classes only")
    rows, sample = targets.sample(part.tuning.rows)
    drawn = [trees[at] for at in texts_of_rows(rows, width)]
    # Most trials differ from the best one in a decay alone, and so can share its blocks.
    best: tuple[Part, dict[Any, Any]] | None = None
    least = inf

    def loss(options: dict[str, Any]) -> float:
        nonlocal least, best
        bar.update()
        others = {key: value for key, value in options.items() if key not in _DECAYS}
        if best and best[0].tuned == others:
            base, blocks = best
        else:
            base, blocks = fitted(part.with_options(others), trees), {}
        trial = base.with_options({key: options[key] for key in options.keys() & _DECAYS})
        if width == 2:
            found = correlation_loss(pair_features(trial, drawn, blocks)[:, 0], sample)
        else:
            found = soft_errors(trial.kernel._gram(drawn, blocks), sample)
        if found < least:
            least, best = found, (base, blocks)
        return found

    with progress(None, f"Tuning {part.name}", unit=" settings") as bar:
        return coordinate_search(part.tuning.start, part.tuning.grid, loss)

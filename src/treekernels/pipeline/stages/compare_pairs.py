from typing import Any

from treekernels.kernels.values import write_values
from treekernels.pipeline.model_names import open_kernel, with_tuned
from treekernels.trees.tree_file import read_trees


def run(
    output: str,
    *,
    trees: str,
    kernel: Any,
    space: str | None,
    matrices: str | None = None,
    tuned: str | None = None,
) -> None:
    made = open_kernel(with_tuned(kernel, tuned), space, 1, matrices)
    forest = read_trees(trees)
    write_values(output, made.paired(forest[0::2], forest[1::2]))

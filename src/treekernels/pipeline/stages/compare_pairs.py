from typing import Any

from treekernels.kernels.values import write_values
from treekernels.pipeline.model_names import make_kernel
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree_file import read_trees


def run(output: str, *, trees: str, kernel: Any, space: str | None) -> None:
    made = make_kernel(kernel, WordSpace.load(space) if space else None, threads=1)
    forest = read_trees(trees)
    write_values(output, made.paired(forest[0::2], forest[1::2]))

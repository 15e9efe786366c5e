from collections.abc import Mapping
from typing import Any

from treekernels.kernels import gram_files
from treekernels.kernels.partial_tree import PTK
from treekernels.parsing.conllu_file import read_conllu
from treekernels.pipeline.model_names import make_kernel
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree_file import read_trees

Spec = Mapping[str, Any]


def _kernel(spec: Spec, space: str | None, threads: int) -> PTK:
    return make_kernel(spec, WordSpace.load(space) if space else None, threads)


def compute_shard(
    output: str,
    *,
    trees: str,
    kernel: Spec,
    space: str | None,
    shard: int,
    shards: int,
    threads: int,
) -> None:
    gram_files.write_shard(
        output, _kernel(kernel, space, threads), read_trees(trees), shard, shards
    )


def merge_shards(output: str, *, shards: list[str]) -> None:
    gram_files.write_values(output, gram_files.merge(shards))


def compare_pairs(output: str, *, trees: str, kernel: Spec, space: str | None) -> None:
    forest = read_trees(trees)
    gram_files.write_values(output, _kernel(kernel, space, 1).paired(forest[0::2], forest[1::2]))


def compare_bags(output: str, *, parses: str, pairs: bool) -> None:
    from treekernels.kernels.bag_of_words import bag_vectors

    bags = bag_vectors(read_conllu(parses))
    values = (bags[0::2] * bags[1::2]).sum(axis=1) if pairs else (bags @ bags.T).toarray()
    gram_files.write_values(output, values)

"""What stands for a parsed text: a sentence, a tree, or a file's brackets."""

from collections.abc import Iterable, Sequence

from treekernels.trees.sentence import Sentence
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

Source = Sentence | Tree | dict[str, str]  # the last holds a file's brackets, by their name


def any_tree(given: Tree | dict[str, str]) -> Tree:
    return given if isinstance(given, Tree) else Tree.parse(next(iter(given.values())))


def check_roots(trees: Iterable[Tree], kinds: Sequence[str], whose: str) -> None:
    """Trees of another form would have nothing in common with those whose roots have `kinds`."""
    for number, tree in enumerate(trees, 1):
        if tree.kind not in kinds:
            raise InputError(
                f"tree {number} has a {tree.kind or 'plain'} root, but {whose} trees with a "
                f"{kinds[0] or 'plain'} one"
            )

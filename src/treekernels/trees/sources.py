"""A tree from whatever stands for a parsed text."""

from collections.abc import Iterable, Sequence

from treekernels.errors import InputError
from treekernels.trees.forms import FORMS, build_tree
from treekernels.trees.sentence import Sentence
from treekernels.trees.tree import Tree

Source = Sentence | Tree | dict[str, str]  # the last holds a file's brackets, by their name


def tree_of(source: Source, form: str, collapsed: bool) -> Tree:
    """A given tree is taken as it is: the one called `form`, or an only one of no known form."""
    if isinstance(source, Tree):
        return source
    if not isinstance(source, dict):
        return build_tree(source, form, collapsed=collapsed)
    if form in source:
        return Tree.parse(source[form])
    if len(source) > 1 or source.keys() & FORMS:
        raise InputError(
            f"no tree is called {form!r}; the file has {', '.join(source)}, and --tree takes one"
        )
    return Tree.parse(*source.values())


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

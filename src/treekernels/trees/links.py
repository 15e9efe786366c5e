"""The dependencies between a tree's words, read back from any form."""

from typing import NamedTuple

from treekernels.trees.labels import split_compound
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError


class Link(NamedTuple):
    """A word, and what ties it to its head."""

    key: str
    relation: str  # "" where the form has none
    head: int | None  # among the links
    node: int  # its LEX node, as `Tree.nodes` counts. In GRCT and CGRCT, that is sentence order.


def links_of(tree: Tree) -> list[Link]:
    """Return a link for each word, after that of its head."""
    tops: list[tuple[Tree, int | None]] = []  # each word's node, and its head
    words: dict[int, tuple[str, int]] = {}
    stack: list[tuple[Tree, int | None]] = [(tree, None)]
    for index in range(tree.size):
        node, word = stack.pop()
        if node.kind == tree.kind:
            tops.append((node, word))
            word = len(tops) - 1
        if node.kind == "LEX" and word is not None:
            words.setdefault(word, (node.label, index))
        stack += [(child, word) for child in reversed(node.children)]
    if len(words) < len(tops):
        raise InputError(
            "linear composition needs dependency trees, with a LEX node for each word; "
            f"got {str(tree)[:60]}"
        )
    return [
        Link(words[i][0], relation_of(top), head, words[i][1]) for i, (top, head) in enumerate(tops)
    ]


def relation_of(node: Tree) -> str:
    """The dependency relation of a word's node, or an empty one where the form has none."""
    if node.kind == "COMP":
        return split_compound(node.label)[0]
    if node.kind == "LEX":
        return next((child.label for child in node.children if child.kind == "SYNT"), "")
    return node.label

"""Reading words, and head-modifier pairs, back from a tree of any form."""

from typing import NamedTuple

from treekernels.trees.labels import NO_WORD, split_compound, split_key
from treekernels.trees.links import relation_of
from treekernels.trees.tree import Tree


class Phrase(NamedTuple):
    relation: str  # "" where the form has none
    head: str  # "" at the root
    modifier: str
    nodes: list[int]  # as `Tree.nodes` counts them: the word's node, then its tag and the like


def words_of(tree: Tree) -> list[str]:
    """The lemmas of the LEX nodes or, if there are none, the leaves."""
    words = [split_key(node.label)[0] for node in tree.nodes() if node.kind == "LEX"]
    return words or [node.label for node in tree.nodes() if not node.children]


def phrases_of(tree: Tree) -> list[Phrase]:
    """Every node is in just one. In each form, the words' nodes are those of the root's kind.

    In plain brackets that is every node, and its parent stands for the head.
    """
    phrases: list[Phrase] = []
    stack = [(tree, Phrase("", "", "", []))]
    for index in range(tree.size):
        node, phrase = stack.pop()
        if node.kind == tree.kind:
            relation, word = _relation_and_word(node)
            phrases.append(phrase := Phrase(relation, phrase.modifier, word, []))
        phrase.nodes.append(index)
        stack += [(child, phrase) for child in reversed(node.children)]
    return phrases


def _relation_and_word(node: Tree) -> tuple[str, str]:
    if node.kind == "COMP":
        relation, head, modifier = split_compound(node.label)
        return relation, split_key(head if modifier == NO_WORD else modifier)[0]
    if node.kind == "LEX":
        return relation_of(node), split_key(node.label)[0]
    if node.kind == "SYNT" and (tags := [c for c in node.children if c.kind == "POS"]):
        return node.label, words_of(tags[0])[0]
    return "", node.label

"""Reading words, and head-modifier pairs, back from a tree of any form."""

from typing import NamedTuple

from treekernels.trees.labels import NO_WORD, split_compound, split_key
from treekernels.trees.links import relation_of
from treekernels.trees.tree import Tree

FLAT = "TEXT"  # the kind of the root of a flat tree, whose leaves are a text's words


class Phrase(NamedTuple):
    relation: str  # "" where the form has none
    head: str  # "" at the root
    modifier: str
    nodes: list[int]  # as `Tree.nodes` counts them: the word's node, then its tag and the like


def words_of(tree: Tree) -> list[str]:
    """The lemmas of the LEX nodes or, if there are none, the leaves."""
    return list(words_by_node(tree).values())


def words_by_node(tree: Tree) -> dict[int, str]:
    """`words_of`, by their nodes' places in `Tree.nodes`."""
    nodes = list(enumerate(tree.nodes()))
    words = {at: split_key(node.label)[0] for at, node in nodes if node.kind == "LEX"}
    return words or {at: n.label for at, n in nodes if not n.children and n.kind != FLAT}


def phrases_of(tree: Tree) -> list[Phrase]:
    """Share out the nodes among the words, whose own nodes are those of the root's kind.

    In plain brackets that is every node, and its parent stands for the head.
    """
    if tree.kind == FLAT:  # its root stands for no word
        return [Phrase("", "", word, [at]) for at, word in words_by_node(tree).items()]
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

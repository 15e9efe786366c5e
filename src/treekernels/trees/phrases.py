"""Reading words and their dependencies back from a tree of any form, and marking shared words."""

from typing import NamedTuple

from treekernels.trees.pruning import MARK
from treekernels.trees.sentence import NO_WORD, split_compound, split_key
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

FLAT = "TEXT"  # the kind of the root of a flat tree, whose leaves are a text's words
SHARED_PREFIX = "REL-"  # as in KeLP's REL tagging
CONTENT_TAGS = ("N", "V", "J", "R", "CD", "ADJ", "ADV", "PROPN")  # Penn's and UD's prefixes


class TreePhrase(NamedTuple):
    """A word, and the nodes that belong to it."""

    modifier: str  # its lemma
    nodes: list[int]  # as `Tree.nodes` counts them: the word's node, then its tag and the like


class Link(NamedTuple):
    """A word, and what ties it to its head."""

    key: str
    relation: str  # "" where the form has none
    head: int | None  # the index of its head's link
    node: int  # its LEX node, as `Tree.nodes` counts. In GRCT and CGRCT, that is sentence order.


def words_of(tree: Tree) -> list[str]:
    """List the lemmas of a tree's LEX nodes or, if there are none, its leaves."""
    return list(words_by_node(tree).values())


def words_by_node(tree: Tree) -> dict[int, str]:
    """Map the index of each word's node in `tree.nodes()` to the word."""
    nodes = list(enumerate(tree.nodes()))
    words = {at: split_key(node.label)[0] for at, node in nodes if node.kind == "LEX"}
    return words or {
        at: n.label for at, n in nodes if not n.children and n.kind not in (FLAT, MARK)
    }


def phrases_of(tree: Tree) -> list[TreePhrase]:
    """Share out a tree's nodes among its words, whose own nodes are of the root's kind.

    In plain brackets that is every node.
    """
    if tree.kind == FLAT:  # its root stands for no word
        return [TreePhrase(word, [at]) for at, word in words_by_node(tree).items()]
    phrases: list[TreePhrase] = []
    stack = [(tree, TreePhrase("", []))]
    for index in range(tree.size):
        node, phrase = stack.pop()
        if node.kind == tree.kind:
            phrases.append(phrase := TreePhrase(_word_of(node), []))
        phrase.nodes.append(index)
        stack += [(child, phrase) for child in reversed(node.children)]
    return phrases


def _word_of(node: Tree) -> str:
    if node.kind == "COMP":
        _, head, modifier = split_compound(node.label)
        return split_key(head if modifier == NO_WORD else modifier)[0]
    if node.kind == "SYNT" and (tags := [c for c in node.children if c.kind == "POS"]):
        return words_of(tags[0])[0]
    return split_key(node.label)[0] if node.kind == "LEX" else node.label


def links_of(tree: Tree) -> list[Link]:
    """Read the dependencies back from a tree: a link for each word, after that of its head."""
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
            "this kernel needs dependency trees, with a LEX node for each word; "
            f"got {str(tree)[:60]}"
        )
    return [
        Link(words[i][0], _relation_of(top), head, words[i][1])
        for i, (top, head) in enumerate(tops)
    ]


def _relation_of(node: Tree) -> str:
    """The dependency relation of a word's node, or an empty one where the form has none."""
    if node.kind == "COMP":
        return split_compound(node.label)[0]
    if node.kind == "LEX":
        return next((child.label for child in node.children if child.kind == "SYNT"), "")
    return node.label


def mark_shared_words(first: Tree, second: Tree) -> tuple[Tree, Tree]:
    """Prefix the tag and relation of each content word whose lemma is in both trees."""
    phrases, others = phrases_of(first), phrases_of(second)
    return _with_prefixes(first, phrases, others), _with_prefixes(second, others, phrases)


def _with_prefixes(tree: Tree, phrases: list[TreePhrase], others: list[TreePhrase]) -> Tree:
    nodes, lemmas = list(tree.nodes()), {phrase.modifier for phrase in others}
    labels: dict[int, str] = {}
    for phrase in phrases:
        syntax = [index for index in phrase.nodes if nodes[index].kind in ("POS", "SYNT")]
        tags = (nodes[index].label for index in syntax if nodes[index].kind == "POS")
        if phrase.modifier in lemmas and next(tags, "").startswith(CONTENT_TAGS):
            labels |= {index: SHARED_PREFIX + nodes[index].label for index in syntax}
    return tree._relabelled(labels)

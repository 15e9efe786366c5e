"""Reading words and their dependencies back from a tree of any form, and marking shared words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from treekernels.trees.forest import FLAT, FlatTree, Forest
from treekernels.trees.pruning import MARK
from treekernels.trees.sentence import NO_WORD, split_compound, split_key
from treekernels.trees.tree import FOREST, FlatNode, Tree
from treekernels.utils.errors import InputError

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
    head: int | None  # the index of its head's link; None for a sentence's root
    node: int  # its LEX node, as `Tree.nodes` counts. In GRCT and CGRCT, that is sentence order.


def under_root(leaves: Sequence[FlatNode]) -> list[FlatNode]:
    """List the nodes of the flat tree that has these leaves."""
    return [(FLAT, "text", None, len(leaves)), *leaves]


def under_forest(sentences: Sequence[list[FlatNode]]) -> list[FlatNode]:
    """List the nodes of a text's tree, from those of its sentences. One needs no further root."""
    if len(sentences) == 1:
        return sentences[0]
    return [(FOREST, "text", None, len(sentences)), *chain.from_iterable(sentences)]


def first_root(nodes: Sequence[FlatNode]) -> int:
    """The index of the first sentence's root among a tree's nodes."""
    return int(nodes[0][0] == FOREST and len(nodes) > 1)


def words_of(tree: Tree) -> list[str]:
    """List the lemmas of a tree's LEX nodes or, if there are none, its leaves."""
    return list(words_by_node(tree).values())


def words_by_node(tree: Tree) -> dict[int, str]:
    """Map the index of each word's node in `tree.nodes()` to the word."""
    return words_among(tree._flat())


def words_among(nodes: Sequence[FlatNode]) -> dict[int, str]:
    """Find the words in a tree's nodes, by their indices there."""
    words = {at: split_key(node[1])[0] for at, node in enumerate(nodes) if node[0] == "LEX"}
    return words or {
        at: label
        for at, (kind, label, _, arity) in enumerate(nodes)
        if not arity and kind not in (FLAT, MARK)
    }


class _Group(NamedTuple):
    """A word's node, which is of the root's kind, and what is under it but under no other word."""

    head: int | None  # the index of the group above
    nodes: list[int]
    children: dict[str, int]  # of the word's node, the first of each other kind


def _groups(nodes: Sequence[FlatNode]) -> list[_Group]:
    groups, top = list[_Group](), nodes[first := first_root(nodes)][0]
    awaiting: list[tuple[int, bool]] = []  # children's groups, and whether the parent is the word
    for at, (kind, _, _, arity) in enumerate(nodes[first:], first):
        group, is_child = awaiting.pop() if awaiting else (None, False)
        if kind == top or group is None:
            groups.append(_Group(group, [], {}))
            group = len(groups) - 1
        elif is_child:
            groups[group].children.setdefault(kind, at)
        groups[group].nodes.append(at)
        awaiting += [(group, kind == top)] * arity
    return groups


def phrases_of(tree: Tree) -> list[TreePhrase]:
    """Share out a tree's nodes among its words, whose own nodes are of the root's kind.

    In plain brackets that is every node.
    """
    return _phrases_among(tree._flat())


def _phrases_among(nodes: Sequence[FlatNode]) -> list[TreePhrase]:
    if nodes[0][0] == FLAT:  # its root stands for no word
        return [TreePhrase(word, [at]) for at, word in words_among(nodes).items()]
    return [TreePhrase(_word_of(nodes, group), group.nodes) for group in _groups(nodes)]


def _word_of(nodes: Sequence[FlatNode], group: _Group) -> str:
    kind, label, _, _ = nodes[group.nodes[0]]
    if kind == "COMP":
        _, head, modifier = split_compound(label)
        return split_key(head if modifier == NO_WORD else modifier)[0]
    if kind == "SYNT" and (tag := group.children.get("POS")):
        subtree, lacking = list[FlatNode](), 1
        while lacking:
            subtree.append(node := nodes[tag + len(subtree)])
            lacking += node[3] - 1
        return next(iter(words_among(subtree).values()), label)
    return split_key(label)[0] if kind == "LEX" else label


def links_of(tree: Tree) -> list[Link]:
    """Read the dependencies back from a tree: a link for each word, after that of its head."""
    links = []
    for group in _groups(nodes := tree._flat()):
        if not (words := [at for at in group.nodes if nodes[at][0] == "LEX"]):
            raise InputError(
                "this kernel needs dependency trees, with a LEX node for each word; "
                f"got {str(tree)[:60]}"
            )
        links.append(Link(nodes[words[0]][1], _relation_of(nodes, group), group.head, words[0]))
    return links


def _relation_of(nodes: Sequence[FlatNode], group: _Group) -> str:
    """The dependency relation of a word, or an empty one where the form has none."""
    kind, label, _, _ = nodes[group.nodes[0]]
    if kind == "LEX":
        return nodes[group.children["SYNT"]][1] if "SYNT" in group.children else ""
    return split_compound(label)[0] if kind == "COMP" else label


def mark_shared_words(pairs: Iterable[tuple[Tree, Tree]]) -> Forest:
    """Prefix the tag and relation of each content word whose lemma is in both trees of a pair.

    In the result, a pair's trees are adjacent.
    """

    def marked() -> Iterator[FlatTree]:
        for first, second in pairs:
            phrases, others = map(_phrases_among, (a := first._flat(), b := second._flat()))
            yield _with_prefixes(a, phrases, others), first.context
            yield _with_prefixes(b, others, phrases), second.context

    return Forest.from_nodes(marked())


def _with_prefixes(
    nodes: list[FlatNode], phrases: list[TreePhrase], others: list[TreePhrase]
) -> list[FlatNode]:
    marked, lemmas = nodes.copy(), {phrase.modifier for phrase in others}
    for phrase in (each for each in phrases if each.modifier in lemmas):
        syntax = {at: nodes[at] for at in phrase.nodes if nodes[at][0] in ("POS", "SYNT")}
        tags = (label for kind, label, _, _ in syntax.values() if kind == "POS")
        if next(tags, "").startswith(CONTENT_TAGS):
            for at, (kind, label, position, arity) in syntax.items():
                marked[at] = kind, SHARED_PREFIX + label, position, arity
    return marked

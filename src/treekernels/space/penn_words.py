"""The key of a word in Penn brackets, which have its form and its tag, but not its lemma."""

import re
from collections.abc import Container, Iterable
from functools import cache, partial

from treekernels.trees.labels import word_key
from treekernels.trees.pruning import MARK
from treekernels.trees.tree import Tree

EMPTY = "-NONE-"  # the tag of traces and other things that are not in the text

# A function tag or an index may follow, as in NNS-HLN.
_INFLECTED = re.compile(r"(NNP?S|VB[DGNPZ]|JJ[RS]|RB[RS])\b")


def penn_key(form: str, tag: str, space: Container[str]) -> str:
    """The English lemma if the tag says that the word is inflected, and else the form.

    The dictionary knows no tags, so it would make the noun `saw` a `see`. But a space of plain text
    has only its lemmas and a published one may have only forms, so each falls back on the other.
    """
    import simplemma

    keys = [word_key(word, tag) for word in (form, simplemma.lemmatize(form, "en"))]
    if _INFLECTED.match(tag):
        keys.reverse()
    return next((key for key in keys if key in space), keys[0])


def penn_labels(trees: Iterable[Tree], space: Container[str]) -> tuple[list[str], list[str]]:
    """Each node's kind and label, breadth first, where a word counts as a LEX node with its key."""
    key, kinds, labels = cache(partial(penn_key, space=space)), [], []
    for tree in trees:
        queue = [(tree, "")]  # with the tag above, if the node is a tag's only child
        for node, tag in queue:
            words = sum(child.kind != MARK for child in node.children)
            is_word = tag and not node.kind and not words
            kinds.append("LEX" if is_word else node.kind)
            labels.append(key(node.label, tag) if is_word else node.label)
            is_tag = words == 1 and not node.kind and node.label != EMPTY
            queue += [(child, node.label if is_tag else "") for child in node.children]
    return kinds, labels

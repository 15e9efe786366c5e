"""Marking the words that two trees share, as KeLP's REL tagging does."""

from treekernels.trees.phrases import Phrase, phrases_of
from treekernels.trees.tree import Tree

PREFIX = "REL-"
CONTENT_TAGS = ("N", "V", "J", "R", "CD", "ADJ", "ADV", "PROPN")  # Penn's and UD's prefixes


def marked(first: Tree, second: Tree) -> tuple[Tree, Tree]:
    """Prefix the tag and the relation of each content word whose lemma is in both trees."""
    phrases, others = phrases_of(first), phrases_of(second)
    return _marked(first, phrases, others), _marked(second, others, phrases)


def _marked(tree: Tree, phrases: list[Phrase], others: list[Phrase]) -> Tree:
    nodes, lemmas = list(tree.nodes()), {phrase.modifier for phrase in others}
    labels: dict[int, str] = {}
    for phrase in phrases:
        syntax = [index for index in phrase.nodes if nodes[index].kind in ("POS", "SYNT")]
        tags = (nodes[index].label for index in syntax if nodes[index].kind == "POS")
        if phrase.modifier in lemmas and next(tags, "").startswith(CONTENT_TAGS):
            labels |= {index: PREFIX + nodes[index].label for index in syntax}
    return tree._relabelled(labels)

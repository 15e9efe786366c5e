"""A label's own decision value, split among a text's phrases: the fields of an Explanation."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from treekernels.explain.contrast import largest_first
from treekernels.explain.explanation import PathStep, PhrasePart
from treekernels.trees.phrases import FLAT, phrases_of
from treekernels.trees.relations import path_words
from treekernels.trees.tree import Tree

WHOLE = "", "", "(the text as a whole)"  # for what a kernel cannot split among words


def by_phrase(trees: list[Tree], parts: list[np.ndarray]) -> dict[str, Any]:
    """Kernels on different trees of the text meet in its words: the first "the", the second."""
    phrases: dict[tuple[Any, int], float] = defaultdict(float)
    for tree, of_nodes in zip(trees, parts, strict=True):
        numbered = _numbered_phrases(tree)
        for key, nodes in numbered.items():
            phrases[key] += float(of_nodes[nodes].sum())
        if rest := np.delete(of_nodes, [n for nodes in numbered.values() for n in nodes]).sum():
            phrases[WHOLE, 0] += float(rest)
    shown = min(trees, key=lambda tree: tree.kind == FLAT)
    return {
        "phrases": largest_first([PhrasePart(value, *key[0]) for key, value in phrases.items()]),
        "tree": shown,
        "_weights": {nodes[0]: phrases[key] for key, nodes in _numbered_phrases(shown).items()},
    }


def _numbered_phrases(tree: Tree) -> dict[tuple[Any, int], list[int]]:
    seen: Counter[Any] = Counter()
    numbered = {}
    for phrase in phrases_of(tree):
        seen[phrase[:3]] += 1
        numbered[phrase[:3], seen[phrase[:3]]] = phrase.nodes
    return numbered


def by_word(trees: list[Tree], parts: list[np.ndarray], path: Tree | None) -> dict[str, Any]:
    """A relation's trees all number the same tokens."""
    words: dict[int | None, float] = defaultdict(float)
    for tree, of_nodes in zip(trees, parts, strict=True):
        positions = [*(node.position for node in tree.nodes()), None]
        for position, value in zip(positions, of_nodes.tolist(), strict=True):
            words[position] += value
    shown, tokens = path or trees[0], trees[0].context or ()
    named = (
        PhrasePart(value, *(WHOLE if at is None else ("", "", tokens[at])))
        for at, value in words.items()
    )
    nodes = enumerate(shown.nodes())
    steps = path_words(path) if path else []
    return {
        "phrases": largest_first(list(named)),
        "tree": shown,
        "_weights": {
            at: words[node.position] for at, node in nodes if node.kind in ("LEX", "WORD")
        },
        "path": [PathStep(words[at], tokens[at], link) for at, link in steps],
    }

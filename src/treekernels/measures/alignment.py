"""Comparing two sentences word by word, with rare words weighing more."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from treekernels.space.contexts import Contexts
from treekernels.space.word_space import WordSpace
from treekernels.trees.labels import split_key
from treekernels.trees.links import links_of
from treekernels.trees.tree import Tree
from treekernels.utils.vectors import unit_rows


class Words(NamedTuple):
    """Those of one tree, the root first."""

    keys: np.ndarray  # words that share one are alike, even without vectors
    vectors: np.ndarray
    weights: np.ndarray
    heads: np.ndarray  # the root is its own


def weighted_words(
    trees: Sequence[Tree], training: int, space: WordSpace | Contexts
) -> list[Words]:
    """A weight is the lemma's inverse document frequency in the first `training` trees."""
    links = list(map(links_of, trees))
    lemmas = [[split_key(link.key)[0] for link in own] for own in links]
    seen = Counter(lemma for own in lemmas[:training] for lemma in set(own))
    words = []
    for tree, own, keys in zip(trees, links, lemmas, strict=True):
        weights = np.array([log((training + 2) / (seen[lemma] + 1)) for lemma in keys])
        if isinstance(space, Contexts):
            nodes = list(tree.nodes())
            vectors = space._vectors([tree])[0][[nodes[link.node].position or 0 for link in own]]
            keys = [f"{tree.context} {link.node}" for link in own]
        else:
            vectors = np.array([space.get(link.key, np.zeros(space.dim)) for link in own], "f4")
        heads = np.array([link.head or 0 for link in own])
        words.append(Words(np.array(list(map(hash, keys))), vectors, weights, heads))
    return words


def weighted_sums(words: Sequence[Words]) -> np.ndarray:
    return unit_rows(np.array([each.weights @ each.vectors for each in words]))


def align_words(a: Words, b: Words) -> list[float]:
    return _aligned(_similarities(a, b), a.weights, b.weights)


def align_phrases(a: Words, b: Words) -> list[float]:
    """Two head-modifier pairs are as alike as their heads times their modifiers."""
    words = _similarities(a, b)
    phrases = words * words[np.ix_(a.heads, b.heads)]
    return _aligned(phrases, a.weights + a.weights[a.heads], b.weights + b.weights[b.heads])


def _similarities(a: Words, b: Words) -> np.ndarray:
    return np.where(a.keys[:, None] == b.keys, 1, np.maximum(a.vectors @ b.vectors.T, 0))


def _aligned(alike: np.ndarray, first: np.ndarray, second: np.ndarray) -> list[float]:
    """Each item takes its best match, and a side is covered by their weighted mean.

    The features are the two covers' harmonic mean, the lesser, the greater, and the weight that
    is left uncovered.
    """
    weights, covered = (first.sum(), second.sum()), (alike.max(1) @ first, alike.max(0) @ second)
    low, high = sorted(part / whole for part, whole in zip(covered, weights, strict=True))
    return [
        2 * low * high / (low + high or 1),
        low,
        high,
        log(1 + max(sum(weights) - sum(covered), 0)),
    ]

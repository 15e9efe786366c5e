"""A text's words, the nodes that stand for them, and which words of two texts match.

Kernels see a text as lemmas, as a parser's words or as an encoder's tokens. The words that a reader
sees are where they all meet.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from treekernels.kernels.algebra import Kernel
from treekernels.kernels.pairs.base import alike_in_spelling
from treekernels.trees.phrases import FLAT, phrases_of, words_by_node, words_of
from treekernels.trees.pruning import parents_of
from treekernels.trees.sentence import split_key
from treekernels.trees.tokens import (
    IN_WORD,
    Span,
    blanked,
    overlapping,
    plain_quotes,
    token_spans,
    word_spans,
)
from treekernels.trees.tree import Tree

WEAKEST = 0.25  # a match with less than this share of the strongest is left out
_WORD_KINDS = "LEX", "WORD"  # of the nodes that spell a word
_INNER_MARK = regex.compile(f"(?V1)(?<={IN_WORD})['-](?={IN_WORD})")
_DISTANCE, _PUNCTUATION = 0.1, 0.2  # penalties on a lemma's match, whose spelling scores up to 1

KernelOnTrees = tuple[Kernel, Tree, Tree]  # such as `0.5 * PTK()`, and the two texts' trees


def word_places(text: str) -> list[Span]:
    """Find a text's words and punctuation marks. `can't` and `top-up` are one word each."""
    plain, places = plain_quotes(blanked(text)), list[Span]()
    inner = {mark.start() for mark in _INNER_MARK.finditer(plain)}
    for start, end in token_spans(plain):
        if start in inner or start - 1 in inner:
            start = places.pop()[0]
        places.append((start, end))
    return places


def node_shares(tree: Tree, text: str) -> np.ndarray:
    """Share out each of `tree.nodes()` among the text's words, in a (words, nodes) array.

    A column adds up to 1, or to 0 for a node that stands for no word, such as a flat tree's root.
    """
    places = word_places(text)
    shares = np.zeros((len(places), tree.size))
    # A tree that was given without its text has its lemmas for one, and positions do not fit that.
    if tree.context and tree.kind and text != " ".join(words_of(tree)):
        spans = word_spans(blanked(text), tree.context)
        for node, position in enumerate(_positions(tree)):
            if position is not None:
                shares[overlapping(places, spans[position]), node] = 1
    elif places and (owned := _nodes_of_words(tree)):
        found = _by_spelling([word for word, _ in owned], text, places)
        for words, (_, nodes) in zip(found, owned, strict=True):
            shares[np.ix_(words, nodes)] = 1
    return shares / np.maximum(shares.sum(axis=0), 1)


def values_of_word_nodes(tree: Tree, text: str, values: Sequence[float]) -> dict[int, float]:
    """Carry a value for each of the text's words over to the nodes that spell those words."""
    by_node = np.asarray(values) @ (node_shares(tree, text) > 0)
    spelling = [at for at, node in enumerate(tree.nodes()) if node.kind in _WORD_KINDS]
    return {at: float(by_node[at]) for at in spelling or words_by_node(tree)}


def _parents(tree: Tree) -> list[int]:
    return parents_of([len(node.children) for node in tree.nodes()])


def _positions(tree: Tree) -> list[int | None]:
    """Each node's token number. A tag or a relation takes that of its word, above it."""
    positions: list[int | None] = []
    for node, parent in zip(tree.nodes(), _parents(tree), strict=True):
        inherits = node.position is None and positions
        positions.append(positions[parent] if inherits else node.position)
    return positions


def _nodes_of_words(tree: Tree) -> list[tuple[str, list[int]]]:
    """Each word with its nodes, which in plain brackets are all those above it."""
    if tree.kind == FLAT:  # a relation's has both kinds of leaf
        leaves = ((at, node) for at, node in enumerate(tree.nodes()) if node.kind in _WORD_KINDS)
        return [(split_key(node.label)[0], [at]) for at, node in leaves]
    if tree.kind:
        return [(phrase.modifier, phrase.nodes) for phrase in phrases_of(tree)]
    parents, owned = _parents(tree), []
    for node, word in words_by_node(tree).items():
        owned.append((word, nodes := [node]))
        while nodes[-1]:
            nodes.append(parents[nodes[-1]])
    return owned


def _by_spelling(words: list[str], text: str, places: Sequence[Span]) -> list[Sequence[int]]:
    """Find by their spelling which words of the text each of a tree's words stands for."""
    from scipy.optimize import linear_sum_assignment

    text = plain_quotes(blanked(text))
    if "".join("".join(words).split()) == "".join(text.split()):
        return [overlapping(places, span) for span in word_spans(text, words)]
    written = [text[start:end].lower() for start, end in places]
    apart = abs(np.linspace(0, 1, len(words))[:, None] - np.linspace(0, 1, len(written)))
    gains = alike_in_spelling([word.lower() or " " for word in words], written) - _DISTANCE * apart
    gains -= _PUNCTUATION * np.array([not word[0].isalnum() for word in written])
    best = gains.argmax(axis=1)
    # One to one where spelling is no guide, so that `be` gets the `is` that no other lemma wants.
    rows, columns = linear_sum_assignment(gains, maximize=True)
    kept = gains[rows, columns] > -_DISTANCE
    best[rows[kept]] = columns[kept]
    return [[at] for at in best.tolist()]


class WordMatch(NamedTuple):
    strength: float  # how much of the kernels' summed value these two words give
    first: Span  # where each stands in its text
    second: Span


def matched_words(first: str, second: str, compared: Iterable[KernelOnTrees]) -> list[WordMatch]:
    """Pair two texts' words one to one, the strongest match first, without the weak ones.

    A kernel that sees only whole texts, such as a user's own, matches none.

    >>> from treekernels import PTK
    >>> a, b = Tree.parse("(S (N dogs) (V bark))"), Tree.parse("(X (A loud) (N dogs))")
    >>> [match[1:] for match in matched_words("dogs bark", "loud dogs", [(PTK(), a, b)])]
    [((0, 4), (5, 9))]
    """
    from scipy.optimize import linear_sum_assignment

    values = word_pair_values(first, second, compared)
    own, theirs, least = word_places(first), word_places(second), WEAKEST * values.max(initial=0)
    matches = [
        WordMatch(float(values[row, column]), own[row], theirs[column])
        for row, column in zip(*linear_sum_assignment(values, maximize=True), strict=True)
        if values[row, column] > least
    ]
    return sorted(matches, key=lambda match: -match.strength)


def word_pair_values(first: str, second: str, compared: Iterable[KernelOnTrees]) -> np.ndarray:
    """The kernels' summed value, split among the first text's words and the second's."""
    values = np.zeros((len(word_places(first)), len(word_places(second))))
    for kernel, a, b in compared:
        values += node_shares(a, first) @ kernel._by_node_pair(a, b) @ node_shares(b, second).T
    return values

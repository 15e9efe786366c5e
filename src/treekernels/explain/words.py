"""A text's words as a reader sees them, and which of them a tree's nodes stand for.

Kernels see a text as lemmas, as a parser's words or as an encoder's tokens. These words are where
they all meet.
"""

from collections.abc import Sequence

import numpy as np

from treekernels.kernels.pairs.alignment import alike_in_spelling
from treekernels.trees.entities import blanked
from treekernels.trees.phrases import phrases_of, words_by_node, words_of
from treekernels.trees.pruning import parents_of
from treekernels.trees.tokens import Span, overlapping, plain_quotes, token_spans, word_spans
from treekernels.trees.tree import Tree

_INNER_MARKS = "'-"
_DISTANCE, _PUNCTUATION = 0.1, 0.2  # what they cost a lemma's match, whose spelling gives up to 1


def word_places(text: str) -> list[Span]:
    """Where the words and punctuation marks are. `can't` and `top-up` are one word each."""
    plain, places = plain_quotes(blanked(text)), list[Span]()
    for start, end in token_spans(plain):
        if _is_inner(plain, start) or _is_inner(plain, start - 1):
            start = places.pop()[0]
        places.append((start, end))
    return places


def _is_inner(text: str, at: int) -> bool:
    between = 0 < at < len(text) - 1 and (text[at - 1] + text[at + 1]).isalnum()
    return between and text[at] in _INNER_MARKS


def node_shares(tree: Tree, text: str) -> np.ndarray:
    """Of shape (words, nodes): how each of `tree.nodes()` is shared among the text's words.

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


def _parents(tree: Tree) -> list[int]:
    return parents_of([len(node.children) for node in tree.nodes()])


def _positions(tree: Tree) -> list[int | None]:
    """A tag or a relation has the position of its word, which is above it."""
    positions: list[int | None] = []
    for node, parent in zip(tree.nodes(), _parents(tree), strict=True):
        inherits = node.position is None and positions
        positions.append(positions[parent] if inherits else node.position)
    return positions


def _nodes_of_words(tree: Tree) -> list[tuple[str, list[int]]]:
    """In plain brackets, a phrase's node belongs to all the words under it."""
    if tree.kind:
        return [(phrase.modifier, phrase.nodes) for phrase in phrases_of(tree)]
    parents, owned = _parents(tree), []
    for node, word in words_by_node(tree).items():
        owned.append((word, nodes := [node]))
        while nodes[-1]:
            nodes.append(parents[nodes[-1]])
    return owned


def _by_spelling(words: list[str], text: str, places: Sequence[Span]) -> list[Sequence[int]]:
    """For each of a tree's words, those of the text that it stands for."""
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

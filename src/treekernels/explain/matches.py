"""A text's words, the nodes that stand for them, and which words of two texts match.

Kernels see a text as lemmas, as a parser's words or as an encoder's tokens. The words that a reader
sees are where they all meet.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, product, starmap
from typing import Any, NamedTuple

import numpy as np
import regex

from treekernels.kernels.algebra import Kernel, by_node
from treekernels.kernels.pairs.base import alike_in_spelling
from treekernels.report.marking import inside
from treekernels.trees.forest import FLAT, runs_at, tree_starts
from treekernels.trees.phrases import first_root, phrases_of, words_by_node, words_of
from treekernels.trees.pruning import parents_of
from treekernels.trees.sentence import split_key
from treekernels.trees.splitting import sentence_spans
from treekernels.trees.tokens import (
    IN_WORD,
    Span,
    blanked,
    overlapping,
    plain_quotes,
    token_spans,
    word_spans,
)
from treekernels.trees.tree import FOREST, FlatNode, Tree, _unflatten

WEAKEST = 0.25  # a match with less than this share of the strongest is left out
LONG = 120  # words and marks
_SOUGHT = 1000  # words of a tree that are found by their spelling at a time
_WORD_KINDS = "LEX", "WORD"  # of the nodes that spell a word
_INNER_MARK = regex.compile(f"(?V1)(?<={IN_WORD})['-](?={IN_WORD})")
_DISTANCE, _PUNCTUATION = 0.1, 0.2  # penalties on a lemma's match, whose spelling scores up to 1

KernelOnTrees = tuple[Kernel, Tree, Tree]  # such as `0.5 * PTK()`, and the two texts' trees


@lru_cache(4)
def word_places(text: str) -> list[Span]:
    """Find a text's words and punctuation marks. `can't` and `top-up` are one word each."""
    plain, places = plain_quotes(blanked(text)), list[Span]()
    inner = {mark.start() for mark in _INNER_MARK.finditer(plain)}
    for start, end in token_spans(plain):
        if start in inner or start - 1 in inner:
            start = places.pop()[0]
        places.append((start, end))
    return places


def passages(text: str) -> list[tuple[Span, range]]:
    """Locate a text's sentences, each with the indices of its words among `word_places`."""
    places = word_places(text)
    starts = [start for start, _ in places]
    edges = {bisect_left(starts, start) for start, _ in sentence_spans(blanked(text))}
    words = starmap(range, pairwise(sorted(edges | {len(places)})))
    return [((places[own[0]][0], places[own[-1]][1]), own) for own in words]


def is_long(text: str) -> bool:
    """Whether a text is shown and matched by its passages, and not whole."""
    return len(text) > LONG and len(word_places(text)) > LONG


def excerpt(text: str, spans: Sequence[Span]) -> tuple[str, list[Span]]:
    """Cut a long text down to the passage with the first of some spans, and move those with it."""
    if not is_long(text):
        return text, list(spans)
    first, own = min(spans, default=(0, 0))[0], [span for span, _ in passages(text)]
    start, end = span = next((span for span in own if first < span[1]), own[0])
    before, after = "… " * (span != own[0]), " …" * (span != own[-1])
    moved = inside((start - len(before), end), dict.fromkeys(spans))
    return before + text[start:end] + after, list(moved)


def node_shares(tree: Tree, text: str) -> Any:
    """Share out each of `tree.nodes()` among the text's words, in a sparse (words, nodes) array.

    A column adds up to 1, or to 0 for a node that stands for no word, such as a flat tree's root.
    """
    from scipy.sparse import csr_array

    places, nodes, cells = word_places(text), tree._flat(), set[tuple[int, int]]()
    # A tree that was given without its text has its lemmas for one, and positions do not fit that.
    if tree.context and tree.kind and text != " ".join(words_of(tree)):
        words = [overlapping(places, span) for span in word_spans(blanked(text), tree.context)]
        placed = (each for each in enumerate(_positions(nodes)) if each[1] is not None)
        cells.update((word, node) for node, position in placed for word in words[position or 0])
    elif places and (owned := _nodes_of_words(tree)):
        found = _by_spelling([word for word, _ in owned], text, places)
        for some, (_, own) in zip(found, owned, strict=True):
            cells.update(product(some, own))
    rows, columns = np.array(list(cells), int).reshape(-1, 2).T
    return csr_array((1 / np.bincount(columns)[columns], (rows, columns)), (len(places), tree.size))


def values_of_word_nodes(tree: Tree, text: str, values: Sequence[float]) -> dict[int, float]:
    """Carry a value for each of the text's words over to the nodes that spell those words."""
    by_node = np.asarray(values) @ (node_shares(tree, text) > 0)
    spelling = [at for at, node in enumerate(tree.nodes()) if node.kind in _WORD_KINDS]
    return {at: float(by_node[at]) for at in spelling or words_by_node(tree)}


def _positions(nodes: Sequence[FlatNode]) -> list[int | None]:
    """Each node's token number. A tag or a relation takes that of its word, above it."""
    positions: list[int | None] = []
    for (_, _, position, _), parent in zip(nodes, parents_of(x[3] for x in nodes), strict=True):
        positions.append(positions[parent] if position is None and positions else position)
    return positions


def _nodes_of_words(tree: Tree) -> list[tuple[str, list[int]]]:
    """Each word with its nodes, which in plain brackets are all those above it."""
    nodes = tree._flat()
    if tree.kind == FLAT:  # a relation's has both kinds of leaf
        leaves = ((at, node) for at, node in enumerate(nodes) if node[0] in _WORD_KINDS)
        return [(split_key(node[1])[0], [at]) for at, node in leaves]
    if nodes[first_root(nodes)][0]:
        return [(phrase.modifier, phrase.nodes) for phrase in phrases_of(tree)]
    parents, owned = parents_of(arity for *_, arity in nodes), []
    for node, word in words_by_node(tree).items():
        owned.append((word, above := [node]))
        while above[-1]:
            above.append(parents[above[-1]])
    return owned


def _by_spelling(words: list[str], text: str, places: Sequence[Span]) -> list[Sequence[int]]:
    """Find by their spelling which words of the text each of a tree's words stands for."""
    text = plain_quotes(blanked(text))
    if "".join("".join(words).split()) == "".join(text.split()):
        return [overlapping(places, span) for span in word_spans(text, words)]
    written, found = [text[start:end].lower() for start, end in places], list[Sequence[int]]()
    for start in range(0, len(words), _SOUGHT):  # each is sought near its own share of the text
        middle = (start + _SOUGHT // 2) * len(written) // len(words) if start else 0
        near = range(max(min(middle, len(written)) - _SOUGHT, 0), middle + 2 * _SOUGHT)
        best = _most_alike(words[start : start + _SOUGHT], written[near.start : near.stop])
        found += [[near[at]] for at in best.tolist()]
    return found


def _most_alike(words: list[str], written: list[str]) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment

    apart = abs(np.linspace(0, 1, len(words))[:, None] - np.linspace(0, 1, len(written)))
    gains = alike_in_spelling([word.lower() or " " for word in words], written) - _DISTANCE * apart
    gains -= _PUNCTUATION * np.array([not word[0].isalnum() for word in written])
    best = gains.argmax(axis=1)
    # One to one where spelling is no guide, so that `be` gets the `is` that no other lemma wants.
    rows, columns = linear_sum_assignment(gains, maximize=True)
    kept = gains[rows, columns] > -_DISTANCE
    best[rows[kept]] = columns[kept]
    return best


class WordMatch(NamedTuple):
    strength: float  # how much of the kernels' summed value these two words give
    first: Span  # where each stands in its text
    second: Span


class WordPairs(NamedTuple):
    """The kernels' summed value, split among some words of one text and some of another."""

    values: np.ndarray
    first: list[Span]
    second: list[Span]


class _Words(NamedTuple):
    """Some adjacent words of a text, with each kernel's tree and its `node_shares`."""

    places: list[Span]
    trees: Sequence[Tree]
    shares: Sequence[Any]


def matched_words(
    first: str, second: str, compared: Iterable[KernelOnTrees], by_word: np.ndarray | None = None
) -> list[WordMatch]:
    """Pair two texts' words one to one, the strongest match first, without the weak ones.

    The arguments are those of `word_pairs`. A kernel that sees only whole texts, such as a user's
    own, matches none.

    >>> from treekernels import PTK
    >>> a, b = Tree.parse("(S (N dogs) (V bark))"), Tree.parse("(X (A loud) (N dogs))")
    >>> [match[1:] for match in matched_words("dogs bark", "loud dogs", [(PTK(), a, b)])]
    [((0, 4), (5, 9))]
    """
    from scipy.optimize import linear_sum_assignment

    values, own, theirs = word_pairs(first, second, compared, by_word)
    least = WEAKEST * values.max(initial=0)
    matches = [
        WordMatch(float(values[row, column]), own[row], theirs[column])
        for row, column in zip(*linear_sum_assignment(values, maximize=True), strict=True)
        if values[row, column] > least
    ]
    return sorted(matches, key=lambda match: -match.strength)


def word_pairs(
    first: str, second: str, compared: Iterable[KernelOnTrees], by_word: np.ndarray | None = None
) -> WordPairs:
    """Split the kernels' summed value among the pairs of two texts' words.

    Of a long text, only the passage that is most like the other text takes part. `by_word` is what
    each of the first text's words gives, if that is known.
    """
    kernels, *trees = zip(*compared, strict=True)
    a, b = (
        _Words(word_places(text), own, [node_shares(tree, text) for tree in own])
        for text, own in zip((first, second), trees, strict=True)
    )
    if is_long(first):
        a = _best_passage(first, a, _by_word(kernels, a, b) if by_word is None else by_word)
    if is_long(second):
        b = _best_passage(second, b, _by_word(kernels, b, a))
    values = np.zeros((len(a.places), len(b.places)))
    for kernel, x, y, left, right in zip(
        kernels, a.trees, b.trees, a.shares, b.shares, strict=True
    ):
        values += left @ kernel._by_node_pair(x, y) @ right.T
    return WordPairs(values, a.places, b.places)


def _by_word(kernels: Sequence[Kernel], own: _Words, other: _Words) -> Any:
    each = zip(kernels, own.trees, other.trees, own.shares, strict=True)
    return sum(shares @ by_node(kernel.against([b]), a)[:-1, 0] for kernel, a, b, shares in each)


def _best_passage(text: str, whole: _Words, by_word: np.ndarray) -> _Words:
    """Keep the passage whose words give most for its length, as a normalised kernel would judge."""
    each = (words for _, words in passages(text))
    best = max(each, key=lambda own: by_word[own.start : own.stop].sum() / len(own) ** 0.5)
    words = slice(best.start, best.stop)
    both = map(_with_words, whole.trees, (shares[words] for shares in whole.shares))
    return _Words(whole.places[words], *zip(*both, strict=True))


def _with_words(tree: Tree, shares: Any) -> tuple[Tree, Any]:
    """Keep those sentences of a tree, or leaves of a flat one, that have a share in some words."""
    (kind, label, position, _), *below = tree._flat()
    if kind not in (FLAT, FOREST) or not below:
        return tree, shares
    starts = tree_starts(np.array([arity for *_, arity in below]))
    children = np.unique(starts.searchsorted(shares.indices[shares.indices > 0] - 1, "right") - 1)
    kept, _ = runs_at(starts, children if len(children) else np.zeros(1, int))
    nodes = [(kind, label, position, max(len(children), 1)), *(below[at] for at in kept)]
    return _unflatten(nodes, tree.context), shares[:, np.append(0, kept + 1)]

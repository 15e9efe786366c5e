"""The word kernel with a learnt weight for each word, so that a few cue words can decide.

K(a, b) = Σ g(u) g(v) max(u·v, 0)^power over the words u of a and v of b, normalised. The weight g
is a logistic function of a word's traits: its vector, and how early in the text it comes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.algebra import Kernel, Prepared
from treekernels.kernels.checks import require_number, tree_list
from treekernels.trees.forest import starts
from treekernels.trees.tree import Tree

# A trait's size is the spread of its coefficient's prior.
VECTOR_SIZE, EARLINESS_SIZE = 2, 0.7
REACHES = 1, 3, 9  # in words, of the traits that fade from a text's start
BLOCK = 256  # words that are compared with all others at a time


def word_traits(vectors: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
    """Put word vectors beside how early each word comes. Without `places`, they are one text's."""
    earliness = np.exp(-(np.arange(len(vectors)) if places is None else places)[:, None] / REACHES)
    return np.hstack([VECTOR_SIZE * vectors, EARLINESS_SIZE * earliness], dtype=np.float32)


def word_weights(traits: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Weigh each word between 0 and 1. It starts low, so that it can gain more than it can lose."""
    from scipy.special import expit

    return expit(traits @ coefficients.astype(np.float32) - 1)


@dataclass(frozen=True)
class WeightedWordPairs(Prepared, Kernel):
    """Compares all pairs of two texts' words in `space`, weighted by their vectors in `cues`.

    A tree is a root above all tokens of its text.
    """

    space: Encoder
    power: float
    cues: Encoder
    coefficients: tuple[float, ...]  # of the traits

    def __post_init__(self) -> None:
        require_number("power", self.power)

    def _prepare(self, y: Sequence[Tree]) -> WeightedTexts:
        coefficients = np.array(self.coefficients)[:, None]
        weights = [word_weights(word_traits(own), coefficients) for own in self.cues._vectors(y)]
        return WeightedTexts(self.space._vectors(y), weights, self.power)

    def _compare(self, prepared: WeightedTexts, x: Sequence[Tree]) -> np.ndarray:
        return self._prepare(x).dot(prepared)[0]

    def diag(self, X: Iterable[Tree]) -> np.ndarray:
        return np.array([own.any() for own in self.space._vectors(tree_list(X, "X"))], float)

    def _by_node(self, prepared: WeightedTexts, tree: Tree) -> np.ndarray:
        own = self._prepare([tree])
        values = np.vstack([prepared.with_words(own.words[at])[0] for at in _blocks(own.words)])
        return np.pad(own.weights * values.astype(float), ((1, 1), (0, 0)))

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        x, y = self._prepare([a]), self._prepare([b])
        # A tree that is cut to a passage has only some of its text's words.
        rows, columns = ([at or 0 for _, _, at, _ in tree._flat()[1:]] for tree in (a, b))
        values = x.similarities(x.words[rows], y.words[columns])
        return np.pad(x.weights[rows] * values * y.weights[columns].T, (1, 0))


class WeightedTexts:
    """Texts' word vectors under several weightings, which share the work of comparing them.

    Each text's `weights` have a column for each weighting. They are scaled here, so that the text
    has the value 1 with itself.
    """

    def __init__(
        self, vectors: Sequence[np.ndarray], weights: Sequence[np.ndarray], power: float
    ) -> None:
        from scipy.sparse import csr_array

        self._power, self._count, self.words = power, len(vectors), np.vstack(vectors)
        self.weights = np.vstack(list(map(self._normalised, vectors, weights)))
        self._starts, places = starts(np.array(list(map(len, vectors)))), np.arange(len(self.words))
        shape = self._count, len(places)
        self._sums = [
            csr_array((own, places, self._starts), shape) for own in self.weights.T.copy()
        ]

    def similarities(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Compare two lists of word vectors."""
        values, power = x @ y.T, self._power
        np.maximum(values, 0, out=values)
        while power and not power % 2:  # many times faster than a general power
            values, power = np.square(values, out=values), power / 2
        return values if power == 1 else values**power

    def with_words(self, words: np.ndarray) -> list[np.ndarray]:
        """Compare some words with the texts: for each weighting, an array (words, texts)."""
        values = self.similarities(self.words, words)
        return [(sums @ values).T for sums in self._sums]

    def dot(self, other: WeightedTexts) -> np.ndarray:
        """The kernel's values, of shape (weightings, these texts, the other texts)."""
        values = np.zeros((len(self._sums), self._count, other._count), np.float32)
        for words in _blocks(self.words):
            first, last = self._starts.searchsorted([words.start, words.stop - 1], "right")
            each = zip(values, self._sums, other.with_words(self.words[words]), strict=True)
            for own, sums, by_word in each:
                own[first - 1 : last] += sums[first - 1 : last, words] @ by_word
        return values

    def _normalised(self, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
        each = (
            weights[at] * (self.similarities(words[at], words) @ weights) for at in _blocks(words)
        )
        lengths = np.sqrt(np.vstack([np.zeros_like(weights[:0]), *each]).sum(axis=0))
        return weights / np.where(lengths, lengths, 1)


def _blocks(words: np.ndarray) -> list[slice]:
    return [slice(at, min(at + BLOCK, len(words))) for at in range(0, len(words), BLOCK)]

"""The kernels on an encoder's vectors. They take the form `tokens`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.pairs.alignment import Side, cover, disorder
from treekernels.kernels.pairs.base import Aligning, Description, DetailKernel, OrderedPairs, rbf
from treekernels.trees.tree import Tree
from treekernels.utils.vectors import unit_rows

REACH = 4  # words, over which a matched word's pull on its neighbours falls to 1 / e
WORDS_GAMMA, SENTENCE_GAMMA = 0.4, 1.0  # for the details


class _Text(NamedTuple):
    words: list[str]
    vectors: np.ndarray


@dataclass(frozen=True)
class WordCover(Aligning):
    """Words match by their vectors. It has the numbers alone, so it learns from few rows."""

    space: Encoder

    def _read(self, trees: list[Tree]) -> list[_Text]:
        return list(map(_Text, map(self._words, trees), self.space._vectors(trees)))

    def _aligned(self, a: _Text, b: _Text) -> tuple[Side, Side]:
        equal = np.array(a.words, object)[:, None] == np.array(b.words, object)
        cosines = (a.vectors @ b.vectors.T).clip(0, 1)
        return self._sides(a.words, b.words, np.where(equal, 1, cosines))

    def _described(self, a: _Text, b: _Text) -> Description:
        first, second = self._aligned(a, b)
        both = first, second, a.vectors, b.vectors
        numbers = *cover(first, second), *cover(second, first), *disorder(first)
        return Description([*numbers, *_in_context(*both)], self._details(*both))

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> Any:
        return None


class ChangedWords(WordCover):
    """The details are the summed vectors of what was dropped, of what was added, and what moved."""

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        at = first.moved()
        moved = (x[at] + y[first.partners[at]]).sum(axis=0)
        return _damped([first.left_over @ x, second.left_over @ y, moved]).ravel()

    def _against_details(self, theirs: Sequence[np.ndarray]) -> DetailKernel:
        return partial(rbf, np.array(theirs), WORDS_GAMMA)


class FilledGaps(WordCover):
    """The details are what only the first text has, and what the second has near the shared words.

    Their kernels are multiplied, so it learns that `when` goes with a date beside the topic.
    """

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        places, new = np.arange(len(y)), second.left_over
        pull = np.exp(-abs(places[:, None] - places) / REACH) @ ((1 - new) * second.weights)
        return _damped([first.left_over @ x, pull * new * second.weights @ y])

    def _against_details(self, theirs: Sequence[np.ndarray]) -> DetailKernel:
        return partial(_product_of_dots, *np.stack(theirs, axis=-1))


@dataclass(frozen=True)
class SentenceChange(OrderedPairs):
    """On a SentenceEncoder's vectors. The details are their difference, and its sizes."""

    space: Encoder

    def _read(self, trees: list[Tree]) -> list[np.ndarray]:
        return [row for [row] in self.space._raw(contexts_of(trees))]

    def _described(self, a: np.ndarray, b: np.ndarray) -> Description:
        numbers = [float(a @ b), float(np.linalg.norm(a - b))]
        return Description(numbers, np.concatenate([a - b, abs(a - b)]))

    def _against_details(self, theirs: Sequence[np.ndarray]) -> DetailKernel:
        return partial(rbf, np.array(theirs), SENTENCE_GAMMA)


def _product_of_dots(gaps: np.ndarray, fillers: np.ndarray, own: Sequence[np.ndarray]) -> Any:
    first, second = np.stack(own, axis=1)
    return (first @ gaps) * (second @ fillers)


def _in_context(first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> list[float]:
    """A word that both texts have gets another vector where it is negated, or has a new role."""
    same = [at for at in first.matched if first.words[at] == second.words[first.partners[at]]]
    shifts = np.linalg.norm(x[same] - y[first.partners[same]], axis=1) ** 2 / 2
    weights, cosines = first.weights[same], x @ y.T
    sums = unit_rows(np.array([x.sum(axis=0), y.sum(axis=0)]))
    return [
        np.sqrt(shifts @ weights / (weights.sum() or 1)),
        np.sqrt(shifts.max(initial=0)),
        np.sqrt((shifts * weights).max(initial=0)),
        np.log1p(shifts.sum()),
        np.average(cosines.max(axis=1), weights=first.weights),
        np.average(cosines.max(axis=0), weights=second.weights),
        sums[0] @ sums[1],
        float(np.linalg.norm(sums[0] - sums[1])),
    ]


def _damped(sums: list[np.ndarray]) -> np.ndarray:
    """Long vectors get nearly unit length, while a slight change stays slight."""
    rows = np.array(sums, np.float32)
    return rows / np.sqrt(1 + np.vecdot(rows, rows))[:, None]

"""Pair kernels on an encoder's vectors. They take the form `tokens`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.encoder import Encoder, contexts_of
from treekernels.kernels.pairs.base import (
    Aligning,
    Description,
    OrderedPairs,
    Side,
    cover,
    disorder,
    rbf,
)
from treekernels.trees.tree import Tree
from treekernels.utils.vectors import unit_rows

REACH = 4  # words, over which a matched word's pull on its neighbours falls to 1 / e
WORDS_GAMMA, SENTENCE_GAMMA = 0.4, 1.0  # of the RBF kernels on details


class _Text(NamedTuple):
    words: list[str]
    vectors: np.ndarray


@dataclass(frozen=True)
class WordCover(Aligning):
    """A pair kernel on how well the words of two texts match by their vectors.

    It has numbers and no details, so it learns from few rows.
    """

    space: Encoder

    def _read(self, trees: list[Tree]) -> list[_Text]:
        return list(map(_Text, map(self._words, trees), self.space._vectors(trees)))

    def _align(self, a: _Text, b: _Text) -> tuple[Side, Side]:
        equal = np.array(a.words, object)[:, None] == np.array(b.words, object)
        cosines = (a.vectors @ b.vectors.T).clip(0, 1)
        return self._sides(a.words, b.words, np.where(equal, 1, cosines))

    def _describe(self, a: _Text, b: _Text) -> Description:
        first, second = self._align(a, b)
        both = first, second, a.vectors, b.vectors
        numbers = *cover(first, second), *cover(second, first), *disorder(first)
        return Description([*numbers, *_context_shifts(*both)], self._details(*both))

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> Any:
        return None


class ChangedWords(WordCover):
    """`WordCover` times an RBF kernel on the summed vectors of dropped, added and moved words."""

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        at = first.moved()
        moved = (x[at] + y[first.partners[at]]).sum(axis=0)
        return _damped([first.left_over @ x, second.left_over @ y, moved]).ravel()

    def _compare_details(self, prepared: np.ndarray, details: Sequence[np.ndarray]) -> np.ndarray:
        return rbf(np.array(details), prepared, WORDS_GAMMA)


class FilledGaps(WordCover):
    """`WordCover` times a kernel on what a question asks and what an answer adds.

    Its details are what only the first text has, and what the second has near the shared words.
    Their dot products are multiplied, so it learns that `when` goes with a date beside the topic.
    """

    def _details(self, first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        places, new = np.arange(len(y)), second.left_over
        pull = np.exp(-abs(places[:, None] - places) / REACH) @ ((1 - new) * second.weights)
        return _damped([first.left_over @ x, pull * new * second.weights @ y])

    def _prepare_details(self, details: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack(details, axis=-1)

    def _compare_details(self, prepared: np.ndarray, details: Sequence[np.ndarray]) -> np.ndarray:
        gaps, fillers = np.stack(details, axis=1)
        return (gaps @ prepared[0]) * (fillers @ prepared[1])


@dataclass(frozen=True)
class SentenceChange(OrderedPairs):
    """A pair kernel on the signed and the absolute difference of two sentence vectors."""

    space: Encoder

    def _read(self, trees: list[Tree]) -> list[np.ndarray]:
        return [row for [row] in self.space._raw(contexts_of(trees))]

    def _describe(self, a: np.ndarray, b: np.ndarray) -> Description:
        numbers = [float(a @ b), float(np.linalg.norm(a - b))]
        return Description(numbers, np.concatenate([a - b, abs(a - b)]))

    def _compare_details(self, prepared: np.ndarray, details: Sequence[np.ndarray]) -> np.ndarray:
        return rbf(np.array(details), prepared, SENTENCE_GAMMA)


def _context_shifts(first: Side, second: Side, x: np.ndarray, y: np.ndarray) -> list[float]:
    """Measure how far the vectors of two texts are apart, above all those of their shared words.

    A shared word gets another vector where it is negated, or has a new role.
    """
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
    """Shrink long vectors to nearly unit length, and leave short ones nearly as they are."""
    rows = np.array(sums, np.float32)
    return rows / np.sqrt(1 + np.vecdot(rows, rows))[:, None]

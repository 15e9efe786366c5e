"""Spaces in which a word's vector depends on its sentence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from treekernels.trees.tree import Context, Tree
from treekernels.utils.errors import InputError
from treekernels.utils.vectors import unit_rows


class Contexts(ABC):
    mean: ArrayLike | None  # of the training sentences' tokens

    @abstractmethod
    def _raw(self, sentences: Sequence[Context]) -> list[np.ndarray]:
        """For each, a 16-bit row for every token. A token without word pieces has zeros."""

    def _vectors(self, trees: Sequence[Tree]) -> list[np.ndarray]:
        """Those of each tree's sentence, centred and scaled to unit length."""
        mean = np.asarray(0 if self.mean is None else self.mean, np.float32)
        raw = self._raw(contexts_of(trees))
        return [unit_rows((rows - mean) * rows.any(axis=1, keepdims=True)) for rows in raw]


def contexts_of(trees: Iterable[Tree]) -> list[Context]:
    contexts = []
    for tree in trees:
        if tree.context is None:
            raise InputError(
                "an encoder needs each tree's sentence, so the trees must be made from texts or "
                "parses, not read from brackets"
            )
        contexts.append(tree.context)
    return contexts


def mean_token(parts: Iterable[np.ndarray]) -> np.ndarray:
    total, count = np.zeros(1), 0
    for rows in parts:
        total, count = total + rows.sum(axis=0, dtype=float), count + rows.any(axis=1).sum()
    return total / max(count, 1)

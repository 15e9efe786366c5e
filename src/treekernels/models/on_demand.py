"""Kernel values that are computed when the learner asks, so that it holds only a few at a time."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from treekernels.kernels.algebra import Comparison
from treekernels.learning.weights import Values
from treekernels.models.registry import Part
from treekernels.models.texts import Texts
from treekernels.models.values import (
    by_length,
    comparison,
    forests_of,
    training_values,
)
from treekernels.utils.progress import progress
from treekernels.utils.vectors import gram_of, joined_rows, texts_of_rows


class OnDemand:
    """The `Summable` values of fitted parts on the training texts.

    Each of the `stand_ins` is a mask of rows, and the values whose vectors those rows get instead.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        texts: Texts,
        landmarks: np.ndarray | None,
        stand_ins: Sequence[tuple[np.ndarray, "OnDemand"]] = (),
    ) -> None:
        self.parts, self.landmarks = parts, landmarks
        self._texts, self._stand_ins = texts, stand_ins
        self._with_landmarks: dict[str, Comparison] = {}

    def among(self, rows: np.ndarray) -> Values:
        compared = [part for part in self.parts if part.output != "vectors"]
        both = zip(compared, forests_of(compared, self._texts_of(rows)), strict=True)
        each = progress(both, "Comparing", len(compared), unit=" kernels")
        grams = {part.name: training_values(part, trees) for part, trees in each}
        others = self.of(rows, [part.name for part in self.parts if part.name not in grams])
        grams |= {name: gram_of(vectors) for name, vectors in others.vectors.items()}
        return Values(others.features, others.features, grams)

    def summed(self, shares: Mapping[str, float], count: int) -> np.ndarray:
        parts = [part for part in self.parts if part.name in shares]
        total, forests = np.zeros((count, count), np.float32), forests_of(parts, self._texts)
        each = zip(parts, forests, strict=True)
        for part, trees in progress(each, "Comparing all rows", len(parts), unit=" kernels"):
            gram = training_values(part, trees)
            total += np.multiply(gram, shares[part.name], out=gram)
            del gram
        return total

    def of(self, rows: np.ndarray, names: Collection[str]) -> Values:
        """Go through a few texts at a time, so that each is encoded once for all kernels."""
        parts, texts = [part for part in self.parts if part.name in names], self._texts_of(rows)
        functions, none = list(map(self._function, parts)), np.empty((len(rows), 0))
        bands = []
        for some in by_length(texts.strings, self.parts[0].width, "Embedding") if parts else ():
            each = zip(functions, forests_of(parts, texts.among(some)), strict=True)
            bands.append([function(trees) for function, trees in each])
        joined = map(joined_rows, zip(*bands, strict=True))
        outputs = {part.name: own for part, own in zip(parts, joined, strict=True)}
        vectors = {part.name: outputs.pop(part.name) for part in parts if part.output == "vectors"}
        for mask, other in (each for each in self._stand_ins if each[0][rows].any()):
            for name, own in other.of(rows[mask[rows]], vectors).vectors.items():
                vectors[name][mask[rows]] = own
        return Values(none, none, outputs, self.landmarks, vectors)

    def _function(self, part: Part) -> Comparison:
        if part.output == "vectors":
            return part.kernel.vectors
        if part.name not in self._with_landmarks:
            assert self.landmarks is not None
            [trees] = forests_of([part], self._texts_of(self.landmarks))
            self._with_landmarks[part.name] = comparison(part, trees)
        return self._with_landmarks[part.name]

    def _texts_of(self, rows: np.ndarray) -> Texts:
        return self._texts.among(texts_of_rows(rows, self.parts[0].width))

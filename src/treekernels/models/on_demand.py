"""Kernel values that are computed when the learner asks, so that it holds one matrix, not all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treekernels.learning.weights import Values
from treekernels.models.kernels import Part
from treekernels.models.texts import Texts
from treekernels.models.values import forests_of, training_values
from treekernels.utils.progress import progress
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked


class OnDemand(NamedTuple):
    parts: Sequence[Part]
    texts: Texts
    landmarks: np.ndarray | None

    def among(self, rows: np.ndarray) -> Values:
        forests, none = forests_of(self.parts, self.texts.among(rows)), np.empty((len(rows), 0))
        each = progress(zip(self.parts, forests, strict=True), "Comparing", total=len(forests))
        return Values(none, none, {p.name: training_values(p, trees, 1, None) for p, trees in each})

    def summed(self, shares: Mapping[str, float], count: int) -> np.ndarray:
        """On landmarks it goes by bands of rows, so that each text is encoded only once."""
        parts = [part for part in self.parts if part.name in shares]
        if self.landmarks is None:
            total, forests = np.zeros((count, count), np.float32), forests_of(parts, self.texts)
            each = zip(parts, forests, strict=True)
            for part, trees in progress(each, "Comparing all rows", total=len(parts)):
                gram = training_values(part, trees, 1, None)
                total += np.multiply(gram, shares[part.name], out=gram)
                del gram
            return total
        columns = forests_of(parts, self.texts.among(self.landmarks))
        against = [part.kernel.against(trees) for part, trees in zip(parts, columns, strict=True)]

        def band(rows: np.ndarray) -> np.ndarray:
            each = zip(parts, against, forests_of(parts, self.texts.among(rows)), strict=True)
            return np.asarray(sum(shares[p.name] * compare(trees) for p, compare, trees in each))

        return stacked(map(band, batches(np.arange(count), "Comparing all rows")), count)

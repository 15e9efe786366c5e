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
from treekernels.utils.vectors import stacked, texts_of_rows


class OnDemand(NamedTuple):
    parts: Sequence[Part]
    texts: Texts
    landmarks: np.ndarray | None

    def among(self, rows: np.ndarray) -> Values:
        forests, none = forests_of(self.parts, self._texts_of(rows)), np.empty((len(rows), 0))
        both = zip(self.parts, forests, strict=True)
        each = progress(both, "Comparing", len(forests), unit=" kernels")
        grams = {p.name: training_values(p, trees, p.width, None) for p, trees in each}
        return Values(none, none, grams)

    def summed(self, shares: Mapping[str, float], count: int) -> np.ndarray:
        """On landmarks it goes by bands of rows, so that each text is encoded only once."""
        parts = [part for part in self.parts if part.name in shares]
        if self.landmarks is None:
            total, forests = np.zeros((count, count), np.float32), forests_of(parts, self.texts)
            each = zip(parts, forests, strict=True)
            for part, trees in progress(each, "Comparing all rows", len(parts), unit=" kernels"):
                gram = training_values(part, trees, part.width, None)
                total += np.multiply(gram, shares[part.name], out=gram)
                del gram
            return total
        columns = forests_of(parts, self._texts_of(self.landmarks))
        against = [part.kernel.against(trees) for part, trees in zip(parts, columns, strict=True)]

        def band(rows: np.ndarray) -> np.ndarray:
            each = zip(parts, against, forests_of(parts, self._texts_of(rows)), strict=True)
            return np.asarray(sum(shares[p.name] * compare(trees) for p, compare, trees in each))

        return stacked(map(band, batches(np.arange(count), "Comparing all rows")), count)

    def _texts_of(self, rows: np.ndarray) -> Texts:
        return self.texts.among(texts_of_rows(rows, self.parts[0].width))

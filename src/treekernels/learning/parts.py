"""What a weighted sum of kernels is made of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treekernels.kernels.values import read_values


class Parts(NamedTuple):
    """Each has a row for every row of a task. A matrix's columns start with the training rows."""

    features: np.ndarray
    matrices: dict[str, np.ndarray]  # by their kernels' names

    @classmethod
    def read(cls, paths: Sequence[str], kinds: Mapping[str, str]) -> "Parts":
        """`kinds` names each file's kernel, and says if it is "features", "vectors" or "matrix"."""
        features, matrices = [], {}
        for values, (name, kind) in zip(map(read_values, paths), kinds.items(), strict=True):
            if kind == "features":
                features.append(values)
            else:
                matrices[name] = values @ values.T if kind == "vectors" else values
        return cls(
            np.column_stack(features or [np.empty((len(values), 0))]).astype(float), matrices
        )

    @property
    def kernels(self) -> int:
        """How many there are. All features make one."""
        return len(self.matrices) + bool(self.features.size)

    def among(self, rows: np.ndarray) -> "Parts":
        square = np.ix_(rows, rows)
        return Parts(self.features[rows], {name: m[square] for name, m in self.matrices.items()})

"""A task's stored texts, and the values that any of the workflow's kernels gives them.

What one setting has read or prepared is kept for the next, since tuning asks for many.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from treekernels.data.datasets import Dataset
from treekernels.kernels.bag_of_words import BAND_CELLS
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.kernels.engine.matrices import into
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.measures import alignment, between_pairs
from treekernels.measures.ngrams import tfidf
from treekernels.pipeline.model_names import KERNELS, Spec, make_kernel, open_space
from treekernels.space.contexts import contexts_of
from treekernels.space.encodings import Encodings
from treekernels.trees.tree_file import read_trees

_DECAYS = {"lam", "mu", "terminal_factor", "formula", "threshold"}  # they leave blocks as they are
_ALIGNMENTS = {"align_words": alignment.align_words, "align_phrases": alignment.align_phrases}


class Texts:
    """Texts are numbered as in `Dataset`."""

    def __init__(
        self, dataset: str, trees: Any, space: Any, matrices: str | None = None, threads: int = 1
    ) -> None:
        self.data = Dataset.load(dataset)
        self.training = sum(len(row.texts) for row in self.data.train)
        self._trees, self._space, self._threads = trees, space, threads
        self._matrices = FullAdditive.load(matrices) if matrices else None
        self._blocks: Any = lru_cache(2)(lambda _: {})

    def among(self, spec: Spec, texts: Sequence[int]) -> np.ndarray:
        if spec["type"] not in KERNELS:
            return np.vstack(list(self.bands(spec, texts, texts)))
        kernel, trees = self._kernel(spec), [self._forest[text] for text in texts]
        if not isinstance(kernel, TiledKernel):
            return kernel(trees)
        matrix = np.empty((len(trees), len(trees)), np.float32)
        self._tiler(kernel, spec).upper(trees, into(matrix, mirrored=True))
        return matrix

    def bands(self, spec: Spec, rows: Sequence[int], columns: Sequence[int]) -> Iterator[Any]:
        """Of a measure that is no tree kernel. With a `gamma` it is an RBF kernel."""
        vectors, step = self._vectors(spec), BAND_CELLS // len(columns) + 1
        others = vectors[list(columns)].T
        for top in range(0, len(rows), step):
            band = vectors[list(rows[top : top + step])] @ others
            band = band.toarray() if sparse.issparse(band) else band
            gamma = spec["options"].get("gamma")
            yield np.exp(2 * gamma * (band - 1)) if gamma else band

    def paired(self, spec: Spec, pairs: Sequence[int]) -> np.ndarray:
        """A row of one or more features for each pair. The first is its score."""
        first, second = ([2 * pair + side for pair in pairs] for side in (0, 1))
        if spec["type"] in KERNELS:
            kernel = self._kernel(spec)
            x, y = ([self._forest[text] for text in side] for side in (first, second))
            comparing = self._tiler(kernel, spec) if isinstance(kernel, TiledKernel) else kernel
            return comparing.paired(x, y)[:, None]
        if align := _ALIGNMENTS.get(spec["type"]):
            words = self._words(spec)
            return np.array([align(words[a], words[a + 1]) for a in first])
        vectors = self._vectors(spec)
        return (vectors[first] * vectors[second]).sum(axis=1)[:, None]

    def between_pairs(self, spec: Spec) -> Iterator[np.ndarray]:
        if spec.get("marked"):
            return between_pairs.of_marked_trees(self._kernel(spec), self._forest, self.training)
        return between_pairs.of_differences(self._vectors(spec), self.training)

    @cached_property
    def _forest(self) -> list[Any]:
        return read_trees(self._trees)

    def _kernel(self, spec: Spec) -> Any:
        return make_kernel(spec, open_space(spec, self._space), self._threads, self._matrices)

    def _tiler(self, kernel: TiledKernel, spec: Spec) -> Any:
        others = frozenset(item for item in spec["options"].items() if item[0] not in _DECAYS)
        return kernel._tiler().remembering(self._blocks(others))

    def _words(self, spec: Spec) -> list[alignment.Words]:
        return alignment.weighted_words(self._forest, self.training, open_space(spec, self._space))

    def _vectors(self, spec: Spec) -> Any:
        if spec["type"] == "tfidf":
            return tfidf(self.data.texts, self.training, **spec["options"])
        if spec["type"] == "pooled":
            return Encodings(self._space).pooled(contexts_of(self._forest))
        return alignment.weighted_sums(self._words(spec))

"""From a model's part and its trees to what the learner gets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treekernels.encoders.encoder import Encoder, encode_together
from treekernels.kernels.algebra import Comparison, Kernel, PairComparison, PairKernel, pairs_of
from treekernels.learning.weights import Values
from treekernels.models.registry import KernelSpec, Part
from treekernels.models.texts import Texts
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.threads import batches, in_order, usable_threads
from treekernels.utils.vectors import draw_rows, stacked, texts_of_rows

BAND = 512  # texts, so an even number
WORTH_THREADS = 32  # texts


def fitting_texts(part: Part, count: int) -> np.ndarray:
    rows = count // part.width
    return texts_of_rows(draw_rows(rows, part.sample or rows, 0), part.width)


def fitted(part: Part, training: Sequence[Tree]) -> Part:
    """With what its kernel takes from the training trees, such as document frequencies."""
    if part.sample:
        training = [training[row] for row in fitting_texts(part, len(training))]
    return replace(part, kernel=part.kernel._fitted(training))


def encoders_of(part: Part) -> list[Encoder]:
    return part.kernel._sources(Encoder)


def comparison(part: Part, columns: Sequence[Tree]) -> Comparison:
    """Prepare to compare rows with the columns. Both come as flat lists of their texts' trees."""
    if isinstance(part.kernel, PairKernel):
        return partial(_compare_pairs, part.kernel.against(pairs_of(columns)))
    return part.kernel.against(columns)


def _compare_pairs(compare: PairComparison, trees: Iterable[Tree]) -> np.ndarray:
    return compare(pairs_of(trees))


def encode_for(parts: Sequence[Part], forests: Sequence[Sequence[Tree]]) -> None:
    """One pass of the encoder for all that the parts read from the same texts."""
    both = zip(parts, forests, strict=True)
    encode_together([(encoder, trees) for part, trees in both for encoder in encoders_of(part)])


def forests_of(parts: Sequence[Part], texts: Texts) -> list[Sequence[Tree]]:
    """Each part's trees, with their encodings at hand."""
    encode_for(parts, forests := [texts.trees(part.form) for part in parts])
    return forests


def compared(
    parts: Sequence[Part], forests: Sequence[Sequence[Tree]], comparisons: Mapping[str, Comparison]
) -> dict[str, np.ndarray]:
    """The matrix against the examples, of each part that has a comparison.

    The engine's kernels run side by side, since few examples give each too few tiles for threads.
    """
    trees = {part.name: own for part, own in zip(parts, forests, strict=True)}
    parts = [part for part in parts if part.name in comparisons]
    tiled = [part for part in parts if part.kernel._USES_ENGINE]

    def compare(part: Part) -> np.ndarray:
        return comparisons[part.name](trees[part.name])

    done = {}
    if len(tiled) > 1 and len(forests[0]) >= WORTH_THREADS:
        from treekernels.kernels.engine.threads import one_blas_thread

        with one_blas_thread():  # or the first to end would lift the others' limit
            matrices = in_order(compare, tiled, usable_threads(tiled[0].kernel.n_jobs or -1))
            done = {part.name: matrix for part, matrix in zip(tiled, matrices, strict=True)}
    return {part.name: done[part.name] if part.name in done else compare(part) for part in parts}


def pair_features(part: Part, trees: Sequence[Tree], cache: Any = None) -> np.ndarray:
    """A row of one or more features for each pair. The first is its score."""
    if isinstance(part.kernel, Kernel):
        return part.kernel._cached_paired(trees[0::2], trees[1::2], cache)[:, None]
    return part.kernel.features(pairs_of(trees))


def value_bands(
    part: Part, trees: Sequence[Tree], training: int, landmarks: np.ndarray | None
) -> Iterator[np.ndarray]:
    """The part's output in bands of rows. A matrix's columns are among the first `training`."""
    if part.output == "features":
        return iter([pair_features(part, trees)])
    if part.output == "vectors":
        return iter([part.kernel.vectors(trees)])
    columns = trees[:training]
    if landmarks is not None:
        columns = [trees[at] for at in texts_of_rows(landmarks, part.width)]
    return map(comparison(part, columns), batches(trees, "Comparing", BAND))


def training_values(
    part: Part, trees: Sequence[Tree], width: int, landmarks: np.ndarray | None
) -> np.ndarray:
    """The output for training rows of `width` texts, in memory, and in 32 bits as on disk."""
    with np.errstate(over="ignore"):
        if part.output == "matrix" and width == 1 and landmarks is None:
            values = part.kernel._gram(list(trees))  # half the work
        else:
            values = stacked(value_bands(part, trees, len(trees), landmarks), len(trees) // width)
    if not np.isfinite(values.max(initial=0)):
        if part.output == "features":  # they are standardised, so any size will do
            return pair_features(part, trees)
        raise InputError("the kernel's values are too large to learn from; normalise it")
    return values


def gathered(
    parts: Sequence[Part | KernelSpec],
    outputs: Sequence[np.ndarray],
    takes_vectors: bool,
    landmarks: np.ndarray | None = None,
) -> Values:
    """The parts' outputs as one. Vectors become a matrix, unless the learner takes them."""
    features, matrices = [np.empty((len(outputs[0]), 0))], {}
    for part, values in zip(parts, outputs, strict=True):
        if part.output == "features":
            features.append(values)
        else:
            as_it_is = part.output == "matrix" or takes_vectors
            matrices[part.name] = values if as_it_is else values @ values.T
    return Values(joined := np.column_stack(features), joined, matrices, landmarks)

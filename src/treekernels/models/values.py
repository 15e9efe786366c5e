"""Applying a model's kernels to trees, to get the numbers that its learner takes.

Trees come as one forest, in which the two texts of a pair are adjacent.
"""

import logging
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
from treekernels.space.word_space import WordSpace, check_coverage
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.progress import progress
from treekernels.utils.threads import batches, cut, in_order, usable_threads
from treekernels.utils.vectors import draw_rows, gram_of, stacked, texts_of_rows

log = logging.getLogger(__name__)

BAND = 512  # texts that are compared at a time; even, so that no pair is split
WORTH_THREADS = 32  # the fewest texts for which kernels run side by side
BATCH_CHARACTERS, LEAST_CHARACTERS = 204_800, 100  # so a batch has at most 2,048 texts


def fitting_texts(part: Part, count: int) -> np.ndarray:
    """The indices, among `count` training texts, of those to which a kernel is fitted."""
    rows = count // part.width
    return texts_of_rows(draw_rows(rows, part.sample or rows, 0), part.width)


def fitted(part: Part, training: Forest) -> Part:
    """Fit a part's kernel to the training trees, for statistics such as document frequencies."""
    if part.sample:
        training = training.take(fitting_texts(part, len(training)))
    return replace(part, kernel=part.kernel._fitted(training))


def check_space(part: Part, trees: Forest) -> None:
    """Check that each word space of a part's kernel knows the words of the first trees."""
    for leaf in part.kernel._leaves():
        for space in leaf._sources(WordSpace):
            sample = leaf._forest(trees[:500])
            nodes = sample.labels.names(sample.label)
            if words := [label for kind, label in nodes if kind == "LEX"]:
                check_coverage(space, words)
            else:
                log.warning("These trees have no LEX nodes, so the word space is not used")


def encoders_of(part: Part) -> list[Encoder]:
    return part.kernel._sources(Encoder)


def comparison(part: Part, columns: Forest) -> Comparison:
    """Make a function that gives the kernel matrix between its trees and the `columns`."""
    if isinstance(part.kernel, PairKernel):
        return partial(_compare_pairs, part.kernel.against(pairs_of(columns)))
    return part.kernel.against(columns)


def _compare_pairs(compare: PairComparison, trees: Iterable[Tree]) -> np.ndarray:
    """No closure, so that a model that has predicted can be pickled."""
    return compare(pairs_of(trees))


def encode_for(parts: Sequence[Part], forests: Sequence[Forest]) -> None:
    """Encode and cache the texts in one pass, for all the parts that share an encoder."""
    both = zip(parts, forests, strict=True)
    encode_together([(encoder, trees) for part, trees in both for encoder in encoders_of(part)])


def forests_of(parts: Sequence[Part], texts: Texts) -> list[Forest]:
    """Build each part's trees, and encode their texts."""
    encode_for(parts, forests := [texts.trees(part.form) for part in parts])
    return forests


def compared(
    parts: Sequence[Part], forests: Sequence[Forest], comparisons: Mapping[str, Comparison]
) -> dict[str, np.ndarray]:
    """Compute, by name, the kernel matrix of each part that has one of the `comparisons`.

    The engine's kernels run side by side, since few examples give each too few tiles for threads.
    """
    trees = {part.name: own for part, own in zip(parts, forests, strict=True)}
    parts = [part for part in parts if part.name in comparisons]
    tiled = [part for part in parts if part.kernel._USES_ENGINE]

    def compare(part: Part) -> np.ndarray:
        return comparisons[part.name](trees[part.name])

    done = {}
    if len(tiled) > 1 and len(forests[0]) >= WORTH_THREADS:
        matrices = in_order(compare, tiled, usable_threads(tiled[0].kernel.n_jobs or -1))
        done = {part.name: matrix for part, matrix in zip(tiled, matrices, strict=True)}
    return {part.name: done[part.name] if part.name in done else compare(part) for part in parts}


def by_length(texts: Sequence[str], width: int, what: str) -> Iterator[range]:
    """Cut texts into batches of whole rows, whose encodings and vectors fit into memory."""

    def size(first: int) -> int:
        return sum(max(len(text), LEAST_CHARACTERS) for text in texts[first : first + width])

    with progress(None, what, total=len(texts), unit=" texts") as bar:
        for rows, _ in cut(range(0, len(texts), width), size, BATCH_CHARACTERS):
            yield (batch := range(width * rows.start, width * rows.stop))
            bar.update(len(batch))


def embedded(part: Part, trees: Forest) -> Part:
    """A fitted part as a linear model takes it: with vectors, if its kernel has any."""
    kernel = part.kernel._embedding(trees)
    return replace(part, kernel=kernel, output="vectors") if kernel else part


def pair_features(part: Part, trees: Forest, cache: Any = None) -> np.ndarray:
    """Compute a row of features for each pair. The first is the similarity of its two texts."""
    if isinstance(part.kernel, Kernel):
        return part.kernel._cached_paired(trees[0::2], trees[1::2], cache)[:, None]
    return part.kernel.features(pairs_of(trees))


def value_bands(
    part: Part, trees: Forest, training: int, landmarks: np.ndarray | None
) -> Iterator[np.ndarray]:
    """Yield a part's output in blocks of rows.

    A matrix's columns are the first `training` trees, or the landmarks among those.
    """
    if part.output == "features":
        return iter([pair_features(part, trees)])
    if part.output == "vectors":
        return iter([part.kernel.vectors(trees)])
    columns = trees[:training]
    if landmarks is not None:
        columns = trees.take(texts_of_rows(landmarks, part.width))
    return map(comparison(part, columns), batches(trees, "Comparing", BAND))


def training_values(part: Part, trees: Forest, landmarks: np.ndarray | None = None) -> np.ndarray:
    """Compute a part's whole output on the training rows, in 32 bits as the workflow stores it."""
    if part.output == "vectors":
        return part.kernel.vectors(trees)
    rows = len(trees) // part.width
    with np.errstate(over="ignore"):
        if part.output == "matrix" and part.width == 1 and landmarks is None:
            values = part.kernel._gram(trees)  # half the work
        else:
            values = stacked(value_bands(part, trees, len(trees), landmarks), rows)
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
    """Collect the parts' outputs. Vectors become a Gram matrix, unless the learner takes them."""
    features, matrices, vectors = [np.empty((outputs[0].shape[0], 0))], {}, {}
    for part, values in zip(parts, outputs, strict=True):
        if part.output == "features":
            features.append(values)
        elif part.output == "vectors" and takes_vectors:
            vectors[part.name] = values
        else:
            matrices[part.name] = values if part.output == "matrix" else gram_of(values)
    return Values(joined := np.column_stack(features), joined, matrices, landmarks, vectors)

"""The norms and vectors that an index stores, and scoring a query against them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from treekernels.encoders.encoder import are_alike, contexts_of
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import SparseKernel, _matrix
from treekernels.models.registry import Part
from treekernels.models.values import encoders_of
from treekernels.trees.forest import Forest
from treekernels.trees.tree import Tree
from treekernels.utils.errors import SetupError
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked

Arrays = dict[str, np.ndarray]
Scorer = Callable[[Tree], np.ndarray]  # the kernel of a tree with each of the others


def as_bytes(value: Any) -> np.ndarray:
    """Encode JSON as an array, for what is too large for a header that is always read."""
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


def from_bytes(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


@step("Indexing")
def indexed(part: Part, trees: Forest) -> Arrays:
    """Compute what a kernel needs beyond the trees: norms, or vectors of trees, terms or tokens."""
    kernel = part.kernel
    if _has_norms(part):
        return {"norms": _norms(kernel, trees)}
    if kernel._HAS_VECTORS:
        bands = map(kernel.vectors, batches(trees, "Embedding"))
        return {"features": stacked(bands, len(trees))}
    if isinstance(kernel, SparseKernel):
        return _term_vectors(kernel, trees)
    return {
        f"tokens{at}": np.vstack(
            [np.vstack(encoder._raw(contexts_of(some))) for some in batches(trees, "Encoding")]
        )
        for at, encoder in enumerate(encoders_of(part))
    }


@step("Preparing the texts")
def scorer(part: Part, trees: Forest, arrays: Arrays) -> Scorer:
    """Make the function that scores a query, from the trees and what `indexed` gave for them."""
    kernel = part.kernel
    if _has_norms(part):
        return _tree_scorer(kernel, trees, arrays["norms"])
    if kernel._HAS_VECTORS:
        _check_same(kernel.vectors(trees[:1]), arrays["features"])
        return lambda tree: kernel._compare(arrays["features"], [tree])[0]
    if isinstance(kernel, SparseKernel):
        return _term_scorer(kernel, arrays)
    for at, encoder in enumerate(encoders_of(part)):
        _check_same(encoder._raw(contexts_of(trees[:1]))[0], arrays[f"tokens{at}"])
        encoder._restore(contexts_of(trees), arrays[f"tokens{at}"])
    compare = kernel.against(trees)
    return lambda tree: compare([tree])[0]


def _has_norms(part: Part) -> bool:
    return isinstance(part.kernel, TiledKernel) and not encoders_of(part)


def _norms(kernel: Any, trees: Sequence[Tree]) -> np.ndarray:
    """Compute the square root of each tree's kernel value with itself."""
    if not kernel.normalize:
        return np.ones(len(trees))
    return np.sqrt(replace(kernel, normalize=False).diag(trees))


def _tree_scorer(kernel: Any, trees: Forest, norms: np.ndarray) -> Scorer:
    if norms.shape != (len(trees),):
        raise ValueError("its trees and their norms differ in number")
    compare = replace(kernel, normalize=False).against(trees)

    def score(tree: Tree) -> np.ndarray:
        both = norms * _norms(kernel, [tree])
        return compare([tree])[0] / np.where(both, both, np.inf)

    return score


def _term_vectors(kernel: SparseKernel, trees: Forest) -> Arrays:
    """Count each tree's terms, as the arrays of a sparse matrix."""
    rows = list(map(kernel._vector, progress(trees, "Counting terms", unit=" texts")))
    terms = {term: at for at, term in enumerate(dict.fromkeys(chain.from_iterable(rows)))}
    matrix = _matrix(rows, terms)
    arrays = {"values": matrix.data, "columns": matrix.indices.astype(np.int32)}
    return arrays | {"start": matrix.indptr, "terms": as_bytes(list(terms))}


def _term_scorer(kernel: SparseKernel, arrays: Arrays) -> Scorer:
    from scipy.sparse import csr_array

    terms = {term: at for at, term in enumerate(from_bytes(arrays["terms"]))}
    values, columns, start = (np.array(arrays[name]) for name in ("values", "columns", "start"))
    (matrix := csr_array((values, columns, start), (len(start) - 1, len(terms)))).check_format()
    return lambda tree: matrix @ _matrix([kernel._vector(tree)], terms).toarray()[0]


def _check_same(now: np.ndarray, stored: np.ndarray) -> None:
    """Refuse an encoder whose vectors for the first text are no longer the stored ones."""
    if not are_alike(now, stored[: len(now)]):
        raise SetupError(
            "the index holds other vectors than its encoder gives now; name the encoder that made "
            "it, or delete the index and make it again"
        )

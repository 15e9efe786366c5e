"""Scoring a query against all texts of an index, from arrays that are made once and stored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels.analysis.packed_trees import PackedTrees, as_bytes, from_bytes
from treekernels.encoders.encoder import contexts_of
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import SparseKernel
from treekernels.models.registry import Part
from treekernels.models.values import encoders_of
from treekernels.trees.tree import Tree
from treekernels.utils.errors import SetupError
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked

Arrays = dict[str, np.ndarray]
Scorer = Callable[[Tree], np.ndarray]  # the kernel of a tree with each of the others

DRIFT = 0.02  # between two machines' vectors from one encoder, as a share of their length


def takes_packed_trees(part: Part) -> bool:
    """Whether a kernel does without the trees' positions and contexts, which packing drops."""
    return isinstance(part.kernel, TiledKernel) and not encoders_of(part)


@step("Indexing")
def norms(kernel: Any, packed: PackedTrees) -> Arrays:
    """Compute the square root of each tree's kernel value with itself."""
    trees, column = _distinct(packed)
    return {"norms": _norms(kernel, trees)[column]}


@step("Preparing the trees")
def packed_scorer(kernel: Any, packed: PackedTrees, arrays: Arrays) -> Scorer:
    """Make a scorer that compares a query once with each distinct tree."""
    trees, column = _distinct(packed)
    compare, theirs = replace(kernel, normalize=False).against(trees), arrays["norms"]
    if theirs.shape != column.shape:
        raise ValueError("its trees and their norms differ in number")

    def score(tree: Tree) -> np.ndarray:
        both = theirs * _norms(kernel, [tree])
        return compare([tree])[0, column] / np.where(both, both, np.inf)

    return score


def _distinct(packed: PackedTrees) -> tuple[list[Tree], np.ndarray]:
    """The distinct trees, and each tree's place among them."""
    roots, column = np.unique(packed.root, return_inverse=True)
    return packed._replace(root=roots).trees(), column


def _norms(kernel: Any, trees: list[Tree]) -> np.ndarray:
    if not kernel.normalize:
        return np.ones(len(trees))
    return np.sqrt(replace(kernel, normalize=False).diag(trees))


@step("Indexing")
def vectors(part: Part, trees: Sequence[Tree]) -> Arrays:
    """Compute the vectors that a kernel needs: of whole trees, of terms, or of tokens."""
    kernel = part.kernel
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
def vector_scorer(part: Part, trees: Sequence[Tree], arrays: Arrays) -> Scorer:
    """Make a scorer from stored vectors, building no more of `trees` than it must."""
    kernel = part.kernel
    if kernel._HAS_VECTORS:
        _check_same(kernel.vectors(trees[:1]), arrays["features"])
        return lambda tree: kernel._compare(arrays["features"], [tree])[0]
    if isinstance(kernel, SparseKernel):
        return _term_scorer(kernel, arrays)
    trees = list(trees)
    for at, encoder in enumerate(encoders_of(part)):
        _check_same(encoder._raw(contexts_of(trees[:1]))[0], arrays[f"tokens{at}"])
        encoder._restore(contexts_of(trees), arrays[f"tokens{at}"])
    compare = kernel.against(trees)
    return lambda tree: compare([tree])[0]


def _term_vectors(kernel: SparseKernel, trees: Sequence[Tree]) -> Arrays:
    """Count each tree's terms, as the arrays of a sparse matrix."""
    rows = list(map(kernel._vector, progress(trees, "Counting terms", unit=" texts")))
    terms: dict[str, int] = {}
    columns = [terms.setdefault(term, len(terms)) for row in rows for term in row]
    return {
        "terms": as_bytes(list(terms)),
        "values": np.array([value for row in rows for value in row.values()], float),
        "columns": np.array(columns, np.int32),
        "start": np.cumsum([0, *map(len, rows)]),
    }


def _term_scorer(kernel: SparseKernel, arrays: Arrays) -> Scorer:
    from scipy.sparse import csr_array

    terms = {term: at for at, term in enumerate(from_bytes(arrays["terms"]))}
    values, columns, start = (np.array(arrays[name]) for name in ("values", "columns", "start"))
    (matrix := csr_array((values, columns, start), (len(start) - 1, len(terms)))).check_format()

    def score(tree: Tree) -> np.ndarray:
        known = {terms[t]: value for t, value in kernel._vector(tree).items() if t in terms}
        vector = np.zeros(len(terms))
        vector[list(known)] = list(known.values())
        return matrix @ vector

    return score


def _check_same(now: np.ndarray, stored: np.ndarray) -> None:
    """Refuse an encoder whose vectors for the first text are no longer the stored ones."""
    then = stored[: len(now)].astype(float)
    if now.shape != then.shape or np.linalg.norm(now - then) > DRIFT * np.linalg.norm(then):
        raise SetupError(
            "the index holds other vectors than its encoder gives now; name the encoder that made "
            "it, or delete the index and make it again"
        )

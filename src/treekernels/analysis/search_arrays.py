"""The arrays that an index stores, packed trees and vectors, and scoring a query against them."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from treekernels.encoders.encoder import are_alike, contexts_of
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.kernels.ngrams import SparseKernel, _matrix
from treekernels.models.registry import Part
from treekernels.models.values import encoders_of
from treekernels.trees.tree import Tree, unchecked
from treekernels.utils.errors import SetupError
from treekernels.utils.progress import progress, step
from treekernels.utils.threads import batches
from treekernels.utils.vectors import stacked

Label = tuple[str, str]  # a node's kind and its label
Node = tuple[Label, tuple[int, ...]]  # with its children's numbers

ANY = "*"

Arrays = dict[str, np.ndarray]
Scorer = Callable[[Tree], np.ndarray]  # the kernel of a tree with each of the others


class PackedTrees(NamedTuple):
    """Trees as arrays that hold each distinct subtree once, and so are quick to build again.

    A subtree is numbered after its children. Positions and contexts are dropped.
    """

    labels: list[Label]
    label: np.ndarray  # by subtree
    start: np.ndarray  # of each subtree's children, and then their end
    child: np.ndarray
    size: np.ndarray  # by subtree, in nodes
    root: np.ndarray  # by tree

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> PackedTrees:
        numbers: dict[Node, int] = {}
        built: list[int] = []  # in the end, the roots
        for tree in progress(trees, "Packing trees", unit=" trees"):
            for node in reversed(list(tree.nodes())):
                children = tuple([built.pop() for _ in node.children])
                built.append(numbers.setdefault(((node.kind, node.label), children), len(numbers)))
        return cls._of_nodes(numbers, built)

    @classmethod
    def _of_nodes(cls, nodes: Collection[Node], roots: Iterable[int]) -> PackedTrees:
        labels: dict[Label, int] = {}
        label = [labels.setdefault(each, len(labels)) for each, _ in nodes]
        start = np.cumsum([0, *(len(children) for _, children in nodes)])
        child = chain.from_iterable(children for _, children in nodes)
        size: list[int] = []
        for _, children in nodes:
            size.append(1 + sum(map(size.__getitem__, children)))
        arrays = (np.fromiter(each, np.uint32) for each in (label, start, child, size, roots))
        return cls(list(labels), *arrays)

    def _nodes(self) -> Iterator[Node]:
        child = tuple(self.child.tolist())
        children = (child[first:last] for first, last in pairwise(self.start.tolist()))
        return zip(map(self.labels.__getitem__, self.label.tolist()), children, strict=True)

    def trees(self) -> list[Tree]:
        """Unpack the trees, in which equal subtrees are one object."""
        built: list[Tree] = []
        at = built.__getitem__
        for ((kind, label), children), size in zip(self._nodes(), self.size.tolist(), strict=True):
            built.append(unchecked(kind, label, tuple(map(at, children)), None, size))
        return list(map(at, self.root.tolist()))

    def without_words(self, keep: Collection[Label] = ()) -> PackedTrees:
        """Drop the words. One that is not a tag's leaf, as in LCT, becomes `*`."""
        numbers: dict[Node, int] = {}
        renumbered: list[int] = []
        is_word: list[bool] = []
        for (kind, label), children in self._nodes():
            is_word.append(not children and kind in ("LEX", "") and (kind, label) not in keep)
            label = ANY if kind == "LEX" else relation_of(label) if kind == "COMP" else label
            kept = tuple([renumbered[at] for at in children if kind == "LEX" or not is_word[at]])
            renumbered.append(numbers.setdefault(((kind, label), kept), len(numbers)))
        return self._of_nodes(numbers, (renumbered[at] for at in self.root.tolist()))

    def arrays(self) -> dict[str, np.ndarray]:
        return self._asdict() | {"labels": as_bytes(self.labels)}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, np.ndarray]) -> PackedTrees:
        """Read stored arrays and check them, since compiled code follows their indices blindly."""
        labels = [(kind, label) for kind, label in from_bytes(arrays["labels"])]
        label, start, child, size, root = indices = [arrays[name] for name in cls._fields[1:]]
        arity = np.diff(start.astype(int))
        if not (
            all(each.dtype == np.uint32 for each in indices)
            and set(map(type, chain.from_iterable(labels))) == {str}
            and (len(arity), start[0], start[-1]) == (len(label), 0, len(child))
            and (child < np.arange(len(label)).repeat(arity)).all()
            and np.array_equal(size, 1 + np.diff(np.append(0, size[child]).cumsum()[start]))
            and label.max() < len(labels)
            and root.max() < len(label)
        ):
            raise ValueError("its trees do not hold together")
        return cls(labels, *indices)


def relation_of(compound: str) -> str:
    """Drop the words from a COMP node's label."""
    return compound.partition("<")[0] or ANY


def as_bytes(value: Any) -> np.ndarray:
    """Encode JSON as an array, for what is too large for a header that is always read."""
    return np.frombuffer(json.dumps(value, separators=(",", ":")).encode(), np.uint8)


def from_bytes(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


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

"""A tree kernel's features made explicit: where each fragment occurs, one size after another.

Written out, Equation 1 is K(x, y) = Σ φ_f(x) S(f, g) φ_g(y) over all pairs of fragments. φ_f(x)
sums f's occurrences in x, each with the square root of its match with itself. S is the product of
σ over the two fragments' nodes. It is 0 unless they have one shape: the same branches, with nodes
of the same groups.

A fragment grows by a node that comes after all its own in pre-order, so each is made only once.
For SSTK a node stands for its production, and for STK for its whole subtree.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from treekernels.encoders.encoder import Encoder
from treekernels.kernels.engine.blocks import as_columns, as_rows
from treekernels.kernels.engine.encoding import Encoded, Matching
from treekernels.kernels.engine.numbering import (
    Alphabet,
    children_of,
    numbered,
    parents_of,
    runs_of,
    steps_of,
)
from treekernels.kernels.engine.pairwise import along
from treekernels.kernels.engine.sigma import cosines_between, to_sigma
from treekernels.kernels.engine.tiled import TiledKernel
from treekernels.trees.forest import Forest, runs_at
from treekernels.utils.errors import InputError

LARGEST = 30  # nodes, or productions, to which a fragment grows
KEPT_LABELS = 6000  # of the largest group whose σ is held whole
BAND_CELLS = 2**23  # values of S at a time


class FragmentSpace:
    """The nodes of some trees, as one kernel builds fragments of them.

    The arrays are by node, and lack any root that only holds a text's sentences.
    """

    def __init__(self, kernel: TiledKernel, trees: Forest) -> None:
        tiler, seen = kernel._tiler(), kernel._forest(trees)
        self._decay = decay = tiler._decay
        forest, self.origin = seen.apart()
        self._encoded = encoded = tiler._encode(forest, Alphabet(forest.labels))
        self.rows, self.row = len(trees), np.repeat(np.arange(len(trees)), forest.sizes)
        self.is_signed, self.has_productions = decay.threshold < 0, decay.stop >= 0
        self.parent, self.is_leaf = parents_of(arity := encoded.arity), arity == 0
        self.label, group = encoded.label, numbered(encoded.labels.group)[1]
        self.group, self._members = group[self.label], runs_of(group, group.max() + 1)
        self._sigmas: dict[int, np.ndarray] = {}

        # A node's value as a fragment on its own. σ with itself is Δ of a leaf without decays.
        bare = decay._replace(mu=1.0, two_leaves=1.0)
        [sigma] = along(bare, self._as_leaves(np.arange(len(group))))
        ends = np.where(self.is_leaf, decay.two_leaves, decay.lam**2)
        self.value = np.sqrt(decay.mu * sigma[::-1][self.label] * ends)
        squares = tiler.paired(seen) if kernel.normalize else np.ones(len(trees))
        self.scale = 1 / np.sqrt(np.where(squares, squares, np.inf))  # by row

        start, child = children_of(arity)
        self.slot = np.zeros(len(arity), np.int64)
        self.slot[child] = np.arange(len(child)) - start[self.parent[child]]
        down = sparse.csr_array((np.ones(len(child)), child, start), (len(arity),) * 2)
        self.covered = sparse.eye_array(len(arity), format="csr")  # the nodes that each stands for
        if decay.stop > 0:
            self.covered += down
        elif not decay.stop:
            self.covered = sum(_powers(down, self.covered, len(arity)))
            self.value **= np.maximum(self.covered @ ~self.is_leaf, 1)
            self.label = self.group = steps_of(self.label, group, arity).at_node
        self.next = self._steps(down) * (decay.stop != 0)
        self.next.eliminate_zeros()
        # What a reader takes for one label. To an encoder, each use of a word is another.
        self.spelling = forest.label if kernel._sources(Encoder) else self.label
        self._tell_leaves_apart()

    def _steps(self, down: Any) -> Any:
        """Tabulate the nodes that may follow a fragment's last, with the factor on its value.

        They are its children, and the later siblings of it and of its ancestors.
        """
        decay, siblings = self._decay, sparse.triu(down.T @ down, 1)
        siblings.data = decay.lam ** (self.slot[siblings.col] - self.slot[siblings.row] - 1.0)
        steps = sum(_powers(down.T.tocsr(), siblings.tocsr(), LARGEST), down / decay.lam)
        can_follow = ~(self.is_leaf & self.has_productions)
        return steps @ sparse.diags_array(self.value * can_follow * decay.per_child**0.5)

    def _tell_leaves_apart(self) -> None:
        """Find the groups with both leaves and other nodes, if the kernel treats those differently.

        Where a fragment ends on a leaf and its match on another node, S has a factor `mixed`.
        """
        decay = self._decay
        leaves = np.bincount(self.group, self.is_leaf) / np.maximum(np.bincount(self.group), 1)
        both = decay.lam * decay.two_leaves**0.5
        self.is_mixed = (leaves % 1 > 0)[self.group] & (
            not np.isclose(decay.one_leaf, both, atol=0)
        )
        if self.is_mixed.any() and not both:
            raise InputError("the paper's formula has no fragments if terminal_factor is 0")
        self.mixed = decay.one_leaf / (both or 1)
        self.symbol = 2 * self.label + (self.is_mixed & self.is_leaf)

    @cached_property
    def growth(self) -> np.ndarray:
        """Bound the factor by which growing can multiply an occurrence's value, by its last node.

        One step reaches at most all nodes of one group under one parent, and σ is at most 1.
        """
        steps = self.next.tocoo()
        order = np.lexsort((self.group[steps.col], self.parent[steps.col], steps.row))
        last, added = steps.row[order], steps.col[order]
        factor = steps.data[order] * np.where(self.is_mixed[added], max(self.mixed, 1), 1)
        edges = np.flatnonzero(_changes(last, self.parent[added], self.group[added]))
        growth = np.zeros(len(self.row))
        for _ in range(LARGEST if len(edges) else 0):
            before, reached = np.maximum(growth, 1), factor * np.maximum(growth, 1)[added]
            np.maximum.at(growth, last[edges], np.add.reduceat(reached, edges))
            if (growth <= before).all():
                break
        return growth

    def single_nodes(self) -> Occurrences:
        nodes = np.flatnonzero(self.value)
        value = self.value[nodes] * self.scale[self.row[nodes]]
        return Occurrences(self, nodes[:, None], value, self.group[nodes], np.zeros_like(nodes))

    def sigma(self, a: np.ndarray, b: np.ndarray) -> Any:
        """Compute σ between some nodes of one group, or 1 if that has only one label."""
        group, (start, item) = self.group[a[0]], self._members
        if len(labels := item[start[group] : start[group + 1]]) == 1:
            return 1.0
        if len(labels) > KEPT_LABELS:
            (a, rows), (b, columns) = (
                np.unique(self.label[x], return_inverse=True) for x in (a, b)
            )
            return self._of_labels(a, b)[rows].take(columns, axis=1)
        if group not in self._sigmas:
            self._sigmas[group] = self._of_labels(labels, labels)
        rows, columns = labels.searchsorted(self.label[a]), labels.searchsorted(self.label[b])
        return self._sigmas[group][rows].take(columns, axis=1)

    def _of_labels(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        rows, columns = as_rows(self._as_leaves(a)), as_columns(self._as_leaves(b))
        how = self._decay.threshold, self._decay.power, self._decay.syntax_weight
        sigma = to_sigma(cosines_between(rows, columns, 0), rows, columns, *how)
        return sigma.values.reshape(len(a), len(b)).take(columns.column, axis=1)

    def _as_leaves(self, labels: np.ndarray) -> Encoded:
        """Make a tree of each label. The first label's is the last, as the engine numbers them."""
        start = np.arange(len(labels) + 1)
        own = Matching(*(each[labels] for each in self._encoded.labels))
        label, arity = start[-2::-1].copy(), np.zeros(len(labels), np.int64)
        return self._encoded._replace(labels=own, label=label, arity=arity, start=start)


class Occurrences:
    """All occurrences of some shapes of one size, sorted by shape and then by fragment."""

    def __init__(
        self,
        space: FragmentSpace,
        nodes: np.ndarray,
        value: np.ndarray,
        shape: np.ndarray,
        stem: np.ndarray,
    ) -> None:
        """Take each occurrence's nodes, value, key of its shape, and the fragment it grew from."""
        order = np.lexsort((symbol := space.symbol[nodes[:, -1]], stem, shape))
        self.space, self.nodes, self.value = space, nodes[order], value[order]
        is_first = _changes(shape[order], stem[order], symbol[order])
        self.fragment = is_first.cumsum() - 1
        # By fragment: its occurrences' offset, the nodes of the first, its stem and its shape.
        self.start = np.append(np.flatnonzero(is_first), len(order))
        self.first, self.stem = self.nodes[is_first], stem[order][is_first]
        self.shape = _changes(shape[order][is_first]).cumsum() - 1
        self.shape_start = np.append(np.flatnonzero(_changes(self.shape)), len(self.shape))

    @cached_property
    def spelt(self) -> np.ndarray:
        """Number the fragments so that those which read alike have one number."""
        numbers = self.shape
        for nodes in self.first.T:
            numbers = numbered(numbers << 32 | self.space.spelling[nodes])[1]
        return numbers

    @cached_property
    def rows(self) -> np.ndarray:
        """Count, for each fragment, the rows that have it or one that reads alike."""
        both = self.spelt[self.fragment] << 32 | self.space.row[self.nodes[:, 0]]
        return np.bincount(numbered(both)[0].keys >> 32)[self.spelt]

    @property
    def sizes(self) -> np.ndarray:
        """Count each fragment's nodes. A production's first is the child of another."""
        added = np.diff(self.space.covered.indptr) - self.space.has_productions
        return added[self.first].sum(axis=1) + self.space.has_productions

    def by_row(self, factor: Any = 1.0) -> Any:
        """φ as a sparse matrix of fragments by rows, with a factor for each occurrence."""
        cells = self.value * factor, self.space.row[self.nodes[:, 0]], self.start
        return sparse.csr_array(cells, (len(self.first), self.space.rows))

    def soft_matches(self, fragments: np.ndarray) -> Iterator[tuple[np.ndarray, slice, np.ndarray]]:
        """Yield S in bands: indices in `fragments`, all the fragments of their shape, and S.

        A fragment that is alone in its shape matches only itself, and is left out.
        """
        shapes = self.shape[fragments]
        soft = np.flatnonzero(np.diff(self.shape_start)[shapes] > 1)
        soft = soft[np.argsort(shapes[soft], kind="stable")]
        for own in np.split(soft, np.flatnonzero(_changes(shapes[soft])))[1:]:
            others = self.first[span := slice(*self.shape_start[shapes[own[0]] :][:2])]
            for top in range(0, len(own), height := max(BAND_CELLS // len(others), 1)):
                band = own[top : top + height]
                yield band, span, self._similarities(self.first[fragments[band]], others)

    def _similarities(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        space, product = self.space, np.ones((len(a), len(b)), np.float32)
        for x, y in zip(a.T, b.T, strict=True):
            if np.ndim(sigma := space.sigma(x, y)):
                product *= sigma
            if space.is_mixed[x[0]]:
                product[space.is_leaf[x, None] != space.is_leaf[y]] *= space.mixed
        return product

    def grown(self, shapes: np.ndarray) -> Occurrences:
        """Add one node, in every way, to the occurrences of the shapes that a mask selects."""
        space, steps = self.space, self.space.next
        kept = np.flatnonzero(shapes[self.shape[self.fragment]])
        at, offsets = runs_at(steps.indptr, self.nodes[kept, -1])
        old, added = kept.repeat(np.diff(offsets)), steps.indices[at]
        # A parent that comes before the fragment's top is outside it.
        inside = space.parent[added] >= self.nodes[old, 0]
        old, added, factor = old[inside], added[inside], steps.data[at[inside]]
        nodes, stem = np.column_stack([self.nodes[old], added]), self.fragment[old]
        branch = self.shape[stem] * LARGEST + (nodes < space.parent[added, None]).sum(axis=1)
        if space.has_productions:
            branch = numbered(branch << 32 | space.slot[added])[1]
        shape = branch << 32 | space.group[added]
        return Occurrences(space, nodes, self.value[old] * factor, shape, stem)


def _powers(matrix: Any, start: Any, most: int) -> Iterator[Any]:
    """Yield `start`, `matrix @ start` and so on, until that is zero or there are `most`."""
    for _ in range(most):
        yield start
        if not (start := matrix @ start).nnz:
            return


def _changes(*keys: np.ndarray) -> np.ndarray:
    """Mark the first of each run of equal keys, which are not negative."""
    return np.any([np.diff(key, prepend=-1) != 0 for key in keys], axis=0)

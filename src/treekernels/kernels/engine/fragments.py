"""s(n) of distributed trees: the sum of the vectors of the fragments rooted at node n.

Vectors are kept as spectra, where a circular convolution is a product bin by bin, and it is the
bins that are shuffled. So binding takes no Fourier transform. One shuffle leads to the first child
and another to the next sibling, which gives each place in a fragment its own order of bins.

A label's random vector depends on it and the seed alone. The bits come from SHAKE, which no release
of numpy can change.
"""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import shake_128
from typing import NamedTuple

import numpy as np
from scipy.fft import fft

from treekernels.kernels.engine.description import LONE_HEAD, Described, describe
from treekernels.kernels.engine.numbering import Alphabet, children_of, parents_of, steps_of
from treekernels.kernels.engine.similarity import Key, Smoothing
from treekernels.trees.forest import Forest
from treekernels.trees.labels import NONE
from treekernels.utils.errors import InputError
from treekernels.utils.jit import compiled

_PHASES = np.exp(1j * np.pi / 4 * np.array([1, 3, 5, 7])).astype(np.complex64)
_FOUR_PHASES = _PHASES[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]  # for each byte


class SubtreeDag(NamedTuple):
    """Trees with each distinct subtree once, children before parents."""

    label: np.ndarray  # by subtree
    arity: np.ndarray
    first_child: np.ndarray  # in `child`, where its siblings follow it
    child: np.ndarray  # subtrees
    at_node: np.ndarray  # by node, its subtree
    size: np.ndarray  # by tree


class Shuffles(NamedTuple):
    """Permutations of the bins, for the step to a first child and to the next sibling."""

    down: np.ndarray
    across: np.ndarray


def dag_of(forest: Forest, label: np.ndarray) -> SubtreeDag:
    """Merge a forest's equal subtrees, given a number for each node's label."""
    arity = forest.arity.astype(np.int64)
    steps = steps_of(label, np.arange(label.max() + 1), arity)
    _, node, at_node = np.unique(steps.at_node, return_index=True, return_inverse=True)
    start, child = children_of(arity)
    return SubtreeDag(label[node], arity[node], start[node], at_node[child], at_node, forest.sizes)


@compiled
def partial_trees(
    dag: SubtreeDag, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """Compute s(n) for each subtree, with the fragments of PTK.

    s(n) = v(n) (alone + down(Σ D_i)), and D_i = each s(c_i) (1 + across(Σ gap^(k-i-1) D_k)).

    The `weights` are those of a leaf, of a parent alone, of a parent with children, of each child,
    and of a gap.
    """
    leaf, alone, parent, each, gap = weights
    bins = labels.shape[1]
    s = np.empty((len(dag.label), bins), np.complex64)
    total, later, bound = np.empty_like(s[0]), np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        own, v, first = s[subtree], labels[dag.label[subtree]], dag.first_child[subtree]
        if not dag.arity[subtree]:
            for k in range(bins):
                own[k] = leaf * v[k]
            continue
        last = first + dag.arity[subtree] - 1
        child = s[dag.child[last]]
        for k in range(bins):
            total[k] = later[k] = each * child[k]
        for slot in range(last - 1, first - 1, -1):
            child = s[dag.child[slot]]
            _shuffle(later, shuffles.across, bound)
            for k in range(bins):
                d = each * (child[k] + child[k] * bound[k])
                total[k] += d
                later[k] = d + gap * later[k]
        _shuffle(total, shuffles.down, bound)
        for k in range(bins):
            own[k] = v[k] * (alone + parent * bound[k])
    return s


@compiled
def subset_trees(
    dag: SubtreeDag, labels: np.ndarray, shuffles: Shuffles, weights: np.ndarray
) -> np.ndarray:
    """Compute s(n) for each subtree, with the fragments of SSTK or STK.

    s(n) = parent v(n) down(x_1 across(x_2 ...)), and x_i = stop v(c_i) + s(c_i), or a leaf's v.

    The `weights` are those of a leaf, of a parent, and of stopping at an inner node.
    """
    leaf, parent, stop = weights
    zero, one, bins = np.float32(0), np.float32(1), labels.shape[1]
    s = np.empty((len(dag.label), bins), np.complex64)
    chain, bound = np.empty_like(s[0]), np.empty_like(s[0])
    for subtree in range(len(s)):
        first, arity = dag.first_child[subtree], dag.arity[subtree]
        bound[:] = 1
        for slot in range(first + arity - 1, first - 1, -1):
            child = dag.child[slot]
            v, below = labels[dag.label[child]], s[child]
            stops, goes_on = (stop, one) if dag.arity[child] else (one, zero)
            for k in range(bins):
                chain[k] = (stops * v[k] + goes_on * below[k]) * bound[k]
            _shuffle(chain, shuffles.down if slot == first else shuffles.across, bound)
        own, v, weight = s[subtree], labels[dag.label[subtree]], parent if arity else leaf
        for k in range(bins):
            own[k] = weight * v[k] * bound[k]
    return s


@compiled
def _shuffle(spectrum: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(order)):
        out[k] = spectrum[order[k]]


@compiled
def sum_by_tree(dag: SubtreeDag, s: np.ndarray) -> np.ndarray:
    """Add up s(n) over each tree's nodes."""
    sums, start = np.zeros((len(dag.size), s.shape[1]), s.dtype), 0
    for tree, size in enumerate(dag.size):
        for subtree in dag.at_node[start : start + size]:
            for k in range(s.shape[1]):
                sums[tree, k] += s[subtree, k]
        start += size
    return sums


def _random_bytes(key: Key, seed: int, count: int) -> bytes:
    return shake_128(json.dumps([seed, *key]).encode()).digest(count)


@lru_cache(8)
def random_shuffles(seed: int, bins: int) -> Shuffles:
    ranks = (np.frombuffer(_random_bytes((n,), seed, 8 * bins), "<u8") for n in Shuffles._fields)
    return Shuffles(*(np.argsort(each, kind="stable").astype(np.uint32) for each in ranks))


def label_vectors(
    forest: Forest, similarity: Smoothing | None, syntax_weight: float, seed: int, bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """A spectrum for each distinct label, and each node's number among them.

    The mean of x conj(y) estimates σ. A label without a word vector gets random phases. Else it
    gets the phases of its class times the spectrum of its vector, which gives the exact cosine
    within a class and noise between two.
    """
    if similarity is None:
        used, label = np.unique(forest.label, return_inverse=True)
        return _phases([("label", *name) for name in forest.labels.names(used)], seed, bins), label

    described, label = describe(forest, similarity, Alphabet(forest.labels))
    families = [described.families[at] for at in described.family.tolist()]
    # A match across classes, as of a lone head with a pair, is no dot product and is left out.
    matches = [next((m for m in each.matches if m.offers == m.seeks), None) for each in families]
    own = zip(matches, _identities(described, forest), strict=True)
    keys = [("class", *match.offers) if match else ("label", *key) for match, key in own]
    spectra = _phases(keys, seed, bins)
    for spectrum, family in zip(spectra, families, strict=True):
        if family.syntactic:
            spectrum *= syntax_weight**0.5
    for composed in (False, True):
        rows = np.flatnonzero([bool(each and each.composed == composed) for each in matches])
        if len(rows):
            words = described.vectors[described.head[rows]]
            vectors = described.composed(rows, similarity) if composed else words
            for row, spectrum in zip(rows, _spectra(vectors, bins), strict=True):
                spectra[row] *= spectrum
    return spectra, label


def _identities(described: Described, forest: Forest) -> Iterator[Key]:
    """A key for each label that, unlike `described.identity`, is the same in every call."""
    (shape, _, relation, head, _), strings = described.parts, described.strings
    nodes, placed = described.node, described.placed
    tree, parent = forest.start.searchsorted(nodes, "right") - 1, parents_of(forest.arity)[nodes]
    positions = np.append(forest.position, NONE)[[nodes, parent]].T.tolist()
    for at, name in enumerate(forest.labels.names(forest.label[nodes])):
        key: Key = name
        if shape[at] == LONE_HEAD:
            key = "lone head", strings[relation[at]], strings[head[at]]
        if placed[at]:
            own, governor = (None if each == NONE else each for each in positions[at])
            key = *key, forest.context_of(tree[at]), own, governor
        yield key


def _phases(keys: Sequence[Key], seed: int, bins: int) -> np.ndarray:
    """A random spectrum of unit magnitudes for each key."""
    noise = b"".join(_random_bytes(key, seed, -(-bins // 4)) for key in keys)
    phases = _FOUR_PHASES.take(np.frombuffer(noise, np.uint8), axis=0).reshape(len(keys), -1)
    return np.ascontiguousarray(phases[:, :bins])


def _spectra(vectors: np.ndarray, bins: int) -> np.ndarray:
    if vectors.shape[1] > bins:
        raise InputError(
            f"dim must be at least {2 * vectors.shape[1]}, twice the length of a node's vector"
        )
    return fft(vectors, bins)

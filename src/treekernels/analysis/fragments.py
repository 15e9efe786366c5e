"""Finding a fragment of a tree, or as much of it as there is.

A match is a partial tree, as in PTK: a node with some of its children, in their order. Where the
kernel sums over all the shared ones, this takes the largest.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import translate
from functools import cached_property

import numpy as np

from treekernels.kernels.engine.numbering import Runs, children_of, parents_of
from treekernels.trees import brackets
from treekernels.trees.forest import Forest, starts
from treekernels.trees.labels import NONE, Label, Labels, numbering
from treekernels.trees.sentence import split_key
from treekernels.trees.tree import FOREST, Tree
from treekernels.utils.jit import compiled, inlined

ANY = "*"


class FragmentFinder:
    """Looks for fragments in some trees."""

    def __init__(self, trees: Forest) -> None:
        self._trees, self._labels = trees, _all_labels(trees)
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for at, (kind, label) in enumerate(self._labels):
            self._by_name[label].append(at)
            if kind in ("LEX", "COMP"):
                name = split_key(label)[0] if kind == "LEX" else _relation_of(label)
                self._by_name[name].append(at)

    def accepted(self, wanted: Label) -> np.ndarray:
        """The labels that a fragment's label stands for.

        It may leave out a node's kind, a word's tag and a COMP node's words, and `*` is any text.
        """
        kind, name = wanted
        if wanted == ("", ANY):  # the commonest pattern, which need not be tried on each name
            return np.arange(len(self._labels))
        names = [name]
        if ANY in name:
            pattern = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", name)))
            names = list(filter(pattern.match, self._by_name))
        found = (at for name in names for at in self._by_name.get(name, ()))
        return np.array([at for at in found if kind in ("", self._labels[at][0])], int)

    def has_open_leaf(self, tree: Tree) -> bool:
        """Whether a tree has a leaf whose label, in the indexed trees, always has children."""
        leaves = {(node.kind, node.label) for node in tree.nodes() if not node.children}
        return any(len(own) and not self._ends[own].any() for own in map(self.accepted, leaves))

    def has_top(self, fragment: Tree) -> bool:
        """Whether the indexed trees have a fragment's top label, on a node with children."""
        return bool(self._parents[self.accepted((fragment.kind, fragment.label))].any())

    def without_words(self, fragment: Tree) -> Tree:
        """Drop a fragment's words. In plain brackets, the indexed trees tell them from tags."""
        alone = _alone(fragment)
        keep = [own for own in _all_labels(alone) if self._is_syntax[self.accepted(own)].any()]
        return without_words(alone, keep)[0]

    def shares(self, fragment: Tree) -> np.ndarray:
        """For each tree, the share of the fragment's nodes that its largest match has."""
        return self._sizes(fragment)[1] / fragment.size

    def _sizes(self, fragment: Tree) -> tuple[np.ndarray, np.ndarray]:
        own = _alone(fragment)
        accepts = np.zeros((len(self._labels), len(own.labels)), bool)
        for column, wanted in enumerate(_all_labels(own)):
            accepts[self.accepted(wanted), column] = True
        accepts[self._trees.labels.of_kind(FOREST)] = False  # a match lies in one sentence
        # Copies, since numba would compile again for the read-only arrays of a stored index.
        nodes = map(np.array, (self._trees.label, self._trees.arity, self._trees.start))
        return _match_sizes(np.ascontiguousarray(accepts[:, own.label]), *_children(own), *nodes)

    @cached_property
    def _ends(self) -> np.ndarray:
        return self._labels_of(self._trees.arity == 0)

    @cached_property
    def _parents(self) -> np.ndarray:
        return self._labels_of(self._trees.arity > 0)

    @cached_property
    def _is_syntax(self) -> np.ndarray:
        is_plain, is_word = map(self._trees.labels.of_kind, ("", "LEX"))
        return np.where(is_plain, self._parents, ~is_word)

    def _labels_of(self, nodes: np.ndarray) -> np.ndarray:
        return np.bincount(self._trees.label[nodes], minlength=len(self._labels)) > 0


def without_words(trees: Forest, keep: Collection[Label] = ()) -> Forest:
    """Drop the words, except those to `keep`. One that is no tag's leaf, as in LCT, becomes `*`."""
    labels, numbers = _all_labels(trees), numbering()
    renamed = np.array([numbers[kind, _bare(kind, text)] for kind, text in labels], np.int32)
    is_word = np.array([own[0] in ("LEX", "") and own not in keep for own in labels])
    words = np.flatnonzero(is_word[trees.label] & (trees.arity == 0))
    parents = parents_of(trees.arity)[words]
    goes = (parents >= 0) & ~trees.labels.of_kind("LEX")[trees.label[parents]]
    kept, arity = np.ones(len(trees.label), bool), trees.arity.copy()
    kept[words[goes]] = False
    arity -= np.bincount(parents[goes], minlength=len(arity))
    nodes = renamed[trees.label[kept]], arity[kept], trees.position[kept], starts(kept)[trees.start]
    no_contexts = np.full(len(trees), NONE, np.int32), np.arange(len(trees) + 1)
    return Forest(Labels.of(numbers, numbering()), *nodes, *no_contexts)


def largest_match(fragment: Tree, tree: Tree) -> dict[int, int]:
    """Map each node of `tree` in the largest match, by its number, to its arity in that match."""
    sizes = FragmentFinder(_alone(tree))._sizes(fragment)[0]
    both = (_children(_alone(each)) for each in (fragment, tree))
    ours, theirs = (np.split(child, start[1:-1]) for start, child in both)
    top, from_end = divmod(int(sizes[:, ::-1].argmax()), len(ours))
    matched, waiting = {}, [(top, len(ours) - 1 - from_end)] if sizes.any() else []
    while waiting:
        node, own = waiting.pop()
        left, right = theirs[node], ours[own]
        best = np.zeros((len(left) + 1, len(right) + 1), np.int16)
        _align(best, sizes, left, right)
        matched[node] = len(pairs := _aligned_pairs(best))
        waiting += [(int(left[i]), int(right[j])) for i, j in pairs]
    return dict(sorted(matched.items()))


def _aligned_pairs(best: np.ndarray) -> list[tuple[int, int]]:
    """Trace back which children a table of `_align` pairs."""
    i, j, pairs = best.shape[0] - 1, best.shape[1] - 1, []
    while best[i, j]:
        if best[i, j] == best[i - 1, j]:
            i -= 1
        elif best[i, j] == best[i, j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs


def as_brackets(tree: Tree, match: dict[int, int], words: bool) -> str:
    """The matched nodes, as a fragment that can be searched for."""
    nodes = [(*node[:2], match[at]) for at, node in enumerate(tree._flat()) if at in match]
    return brackets.write(
        ("", split_key(label)[0] if words and kind == "LEX" else _bare(kind, label), arity)
        for kind, label, arity in nodes
    )


def _bare(kind: str, label: str) -> str:
    """Drop the words from a label."""
    return ANY if kind == "LEX" else _relation_of(label) if kind == "COMP" else label


def _relation_of(compound: str) -> str:
    return compound.partition("<")[0] or ANY


def _alone(tree: Tree) -> Forest:
    """Make a forest of one tree, whose table has only that tree's labels."""
    return Forest.from_nodes([(tree._flat(), None)])


def _all_labels(trees: Forest) -> list[Label]:
    return trees.labels.names(np.arange(len(trees.labels)))


def _children(trees: Forest) -> Runs:
    return children_of(trees.arity.astype(np.int64))


@compiled
def _match_sizes(
    accepts: np.ndarray,
    own_start: np.ndarray,
    own_child: np.ndarray,
    label: np.ndarray,
    arity: np.ndarray,
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Size the largest match that has a node and a fragment's node as its top.

    Returns those sizes for the nodes of the last tree, and the greatest in each tree.
    """
    most, held = np.diff(start).max(), np.zeros(len(start) - 1, np.int16)
    sizes = np.zeros((most, accepts.shape[1]), np.int16)
    best = np.zeros((most, np.diff(own_start).max() + 1), np.int16)
    below, after = np.empty(most, np.int64), np.empty(most, np.int64)  # the node after a subtree
    for tree in range(len(held)):
        for node in range(start[tree + 1] - start[tree] - 1, -1, -1):
            count, name = arity[start[tree] + node], label[start[tree] + node]
            after[node] = node + 1
            for at in range(count):
                below[at], after[node] = after[node], after[after[node]]
            for own in range(accepts.shape[1]):
                sizes[node, own] = accepts[name, own]
                if not accepts[name, own]:
                    continue
                first, stop = own_start[own], own_start[own + 1]
                if count and first < stop:
                    sizes[node, own] += _align(best, sizes, below[:count], own_child[first:stop])
                held[tree] = max(held[tree], sizes[node, own])
    return sizes, held


@inlined
def _align(best: np.ndarray, sizes: np.ndarray, left: np.ndarray, right: np.ndarray) -> int:
    """Tabulate the most nodes that the first i and the first j of two lists of children can match.

    The first row and column of `best` must be zero. Returns the value for the whole lists.
    """
    for i in range(len(left)):
        for j in range(len(right)):
            both = best[i, j] + sizes[left[i], right[j]]
            best[i + 1, j + 1] = max(both, best[i, j + 1], best[i + 1, j])
    return best[len(left), len(right)]

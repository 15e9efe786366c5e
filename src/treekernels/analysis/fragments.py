"""Finding a fragment of a tree, or as much of it as there is.

A match is a partial tree, as in PTK: a node with some of its children, in their order. Where the
kernel sums over all the shared ones, this takes the largest.
"""

import re
from collections import defaultdict
from fnmatch import translate
from functools import cached_property

import numpy as np

from treekernels.analysis.search_arrays import ANY, Label, PackedTrees, relation_of
from treekernels.trees.sentence import split_key
from treekernels.trees.tree import Tree, _unflatten
from treekernels.utils.jit import compiled


class FragmentFinder:
    """Looks for fragments in some trees."""

    def __init__(self, trees: PackedTrees) -> None:
        self._trees = trees
        self._by_name: dict[str, list[int]] = defaultdict(list)
        for at, (kind, label) in enumerate(trees.labels):
            self._by_name[label].append(at)
            if kind in ("LEX", "COMP"):
                name = split_key(label)[0] if kind == "LEX" else relation_of(label)
                self._by_name[name].append(at)

    def accepted(self, wanted: Label) -> list[int]:
        """The labels that a fragment's label stands for.

        It may leave out a node's kind, a word's tag and a COMP node's words, and `*` is any text.
        """
        kind, name = wanted
        names = [name]
        if ANY in name:
            pattern = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", name)))
            names = list(filter(pattern.match, self._by_name))
        found = (at for name in names for at in self._by_name.get(name, ()))
        return [at for at in found if kind in ("", self._trees.labels[at][0])]

    def has_open_leaf(self, tree: Tree) -> bool:
        """Whether a tree has a leaf whose label, in the indexed trees, always has children."""
        leaves = {(node.kind, node.label) for node in tree.nodes() if not node.children}
        return any(own and not self._ends[own].any() for own in map(self.accepted, leaves))

    def without_words(self, fragment: Tree) -> Tree:
        """Drop a fragment's words. In plain brackets, the indexed trees tell them from tags."""
        packed = PackedTrees.of([fragment])
        keep = [label for label in packed.labels if self._is_syntax[self.accepted(label)].any()]
        return packed.without_words(keep).trees()[0]

    def shares(self, fragment: Tree) -> np.ndarray:
        """For each tree, the share of the fragment's nodes that its largest match has."""
        return self._sizes(PackedTrees.of([fragment]))[1][self._trees.root] / fragment.size

    def _sizes(self, fragment: PackedTrees) -> tuple[np.ndarray, np.ndarray]:
        accepts = np.zeros((len(self._trees.labels), len(fragment.labels)), bool)
        for column, wanted in enumerate(fragment.labels):
            accepts[self.accepted(wanted), column] = True
        # Copies, since numba would compile again for the read-only arrays of a stored index.
        label, start, child = map(np.array, self._trees[1:4])
        accepts = np.ascontiguousarray(accepts[:, fragment.label])
        return _match_sizes(accepts, fragment.start, fragment.child, label, start, child)

    @cached_property
    def _ends(self) -> np.ndarray:
        return self._labels_of(np.diff(self._trees.start) == 0)

    @cached_property
    def _is_syntax(self) -> np.ndarray:
        kinds = np.array([kind for kind, _ in self._trees.labels])
        return np.where(
            kinds == "", self._labels_of(np.diff(self._trees.start) > 0), kinds != "LEX"
        )

    def _labels_of(self, subtrees: np.ndarray) -> np.ndarray:
        return np.bincount(self._trees.label[subtrees], minlength=len(self._trees.labels)) > 0


def largest_match(fragment: Tree, tree: Tree) -> dict[int, int]:
    """Map each node of `tree` in the largest match, by its number, to its arity in that match."""
    ours, theirs = PackedTrees.of([fragment]), PackedTrees.of([tree])
    sizes = FragmentFinder(theirs)._sizes(ours)[0]
    subtrees, stack = [], theirs.root.tolist()  # the subtree at each of `tree.nodes()`
    while stack:
        subtrees.append(stack.pop())
        stack += _children(theirs, subtrees[-1])[::-1].tolist()
    top, own = divmod(int(sizes[subtrees].argmax()), sizes.shape[1])
    matched, waiting = {}, [(top, own)] if sizes.any() else []
    while waiting:
        node, own = waiting.pop()
        left, right = _children(theirs, subtrees[node]), _children(ours, own)
        places = node + np.cumsum([1, *theirs.size[left].tolist()])
        pairs = _aligned_pairs(_alignment(sizes, left, right))
        matched[node] = len(pairs)
        waiting += [(int(places[i]), int(right[j])) for i, j in pairs]
    return dict(sorted(matched.items()))


def _aligned_pairs(best: np.ndarray) -> list[tuple[int, int]]:
    """Trace back which children an `_alignment` table pairs."""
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
    nodes = list(tree.nodes())

    def name(node: Tree) -> str:
        if node.kind == "LEX":
            return split_key(node.label)[0] if words else ANY
        return relation_of(node.label) if node.kind == "COMP" else node.label

    flat = [("", name(nodes[at]), None, arity) for at, arity in match.items()]
    return str(_unflatten(flat)) if flat else ""


def _children(trees: PackedTrees, subtree: int) -> np.ndarray:
    return trees.child[trees.start[subtree] : trees.start[subtree + 1]]


@compiled
def _match_sizes(
    accepts: np.ndarray,
    own_start: np.ndarray,
    own_child: np.ndarray,
    label: np.ndarray,
    start: np.ndarray,
    child: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Size the largest match of each two subtrees' roots, and the largest within each subtree."""
    sizes = np.zeros((len(label), accepts.shape[1]), np.int16)
    held = np.zeros(len(label), np.int16)
    for at in range(len(label)):
        below = child[start[at] : start[at + 1]]
        for each in below:
            held[at] = max(held[at], held[each])
        for own in range(accepts.shape[1]):
            if accepts[label[at], own]:
                wanted = own_child[own_start[own] : own_start[own + 1]]
                sizes[at, own] = 1 + (
                    _alignment(sizes, below, wanted)[-1, -1] if len(wanted) else 0
                )
                held[at] = max(held[at], sizes[at, own])
    return sizes, held


@compiled
def _alignment(sizes: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The most nodes that the first i and the first j of two lists of children can match."""
    best = np.zeros((len(left) + 1, len(right) + 1), np.int16)
    for i in range(len(left)):
        for j in range(len(right)):
            both = best[i, j] + sizes[left[i], right[j]]
            best[i + 1, j + 1] = max(both, best[i, j + 1], best[i + 1, j])
    return best

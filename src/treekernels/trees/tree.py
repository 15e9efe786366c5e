"""The tree type. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from typing import Any

from treekernels.trees import brackets, pruning
from treekernels.trees.draw import draw
from treekernels.utils.errors import InputError

Context = tuple[str, ...]

_USUAL_KINDS = ("LEX", "POS", "SYNT", "COMP")  # need no check
_WRONG_TYPE = "a label is a string and children are trees; a leaf is Tree('word')"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Tree:
    """An immutable ordered tree.

    `str(tree)` gives brackets that `Tree.parse` reads back. Equality ignores `position` and
    `context`.

    Parameters
    ----------
    label : str
    children : sequence of Tree, default=()
    kind : str, default=""
        KeLP's node type ("LEX", "POS", "SYNT", "COMP"), "MARK" for a mark, or "" in plain Penn
        brackets.
    position : int, optional
        For a word's node, the index from 0 of its token in the sentence.
    context : tuple of str, optional
        For a root, the sentence's tokens, which an encoder reads.

    Attributes
    ----------
    size : int
        The number of nodes.

    Examples
    --------
    >>> tree = Tree("NP", [Tree("DT", [Tree("a")]), Tree("NN", [Tree("dog")])])
    >>> str(tree), tree.size
    ('(NP (DT a) (NN dog))', 5)
    """

    label: str
    children: tuple[Tree, ...] = ()
    _: KW_ONLY
    kind: str = ""
    position: int | None = None
    context: Context | None = None
    size: int = field(init=False)

    def __post_init__(self) -> None:
        if not self.label:
            raise InputError("a node needs a label")
        if self.kind not in _USUAL_KINDS and self.kind and not brackets.KIND.fullmatch(self.kind):
            raise InputError(f"a node's kind is in capital letters, like LEX, not {self.kind!r}")
        if type(self.children) is not tuple:
            object.__setattr__(self, "children", tuple(self.children))
        size = 1
        for child in self.children:
            if not isinstance(child, Tree):
                raise TypeError(_WRONG_TYPE)
            size += child.size
        if not isinstance(self.label, str):
            raise TypeError(_WRONG_TYPE)
        object.__setattr__(self, "size", size)

    @classmethod
    def parse(cls, text: str) -> Tree:
        """Read a tree from brackets.

        Parameters
        ----------
        text : str
            Exactly one tree, in Penn brackets or in KeLP's typed ones.

        Examples
        --------
        >>> tree = Tree.parse("(LEX##be::v(POS##VBZ))")
        >>> tree.kind, tree.label
        ('LEX', 'be::v')
        """
        return brackets.parse(text, lambda kind, label, below: cls(label, below, kind=kind))

    def nodes(self) -> Iterator[Tree]:
        """Yield all nodes, each before its children, left to right.

        Examples
        --------
        >>> [node.label for node in Tree.parse("(S (A x) (B y))").nodes()]
        ['S', 'A', 'x', 'B', 'y']
        """
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(node.children[::-1])

    def mark(self, marks: Mapping[int, str]) -> Tree:
        """Copy the tree with marks. Each is a leaf of the kind MARK, and its node's first child.

        Parameters
        ----------
        marks : mapping of int to str
            A name for some nodes, by their indices in `nodes()`. The marks are nodes too, so the
            copy has other indices.

        Examples
        --------
        >>> print(Tree.parse("(S (A x) (B y))").mark({1: "e1"}))
        (S (A(MARK##e1) x) (B y))
        """
        return _unflatten(pruning.with_marks(self._listed(), marks), self.context)

    def path(self, first: int | str, second: int | str, distance: int = 0) -> Tree:
        """Keep the path between two nodes, whose lowest common ancestor becomes the root.

        Parameters
        ----------
        first, second : int or str
            An index in `nodes()`, or the name of a mark that one node has.
        distance : int, default=0
            Also keep the nodes under that root that are within so many edges of the path.

        Examples
        --------
        >>> tree = Tree.parse("(S (NP (D a) (N dog)) (VP (V barks)))")
        >>> print(tree.path(2, 4), tree.path(2, 4, distance=1))
        (NP D N) (NP (D a) (N dog))
        """
        return _unflatten(pruning.path(self._listed(), first, second, distance), self.context)

    def around_marks(self, distance: int) -> Tree:
        """Keep the nodes near the marked ones, and the paths that connect these.

        Parameters
        ----------
        distance : int
            In edges, up or down.

        Examples
        --------
        >>> print(Tree.parse("(S (A (B x)) (C y))").mark({2: "here"}).around_marks(1))
        (A (B(MARK##here) x))
        """
        return _unflatten(pruning.around_marks(self._listed(), distance), self.context)

    def to_depth(self, depth: int) -> Tree:
        """Keep the top of the tree. As in all pruning, a node keeps its marks.

        Parameters
        ----------
        depth : int
            In edges, so 0 leaves the root.

        Examples
        --------
        >>> print(Tree.parse("(S (A x) (B y))").to_depth(1))
        (S A B)
        """
        return _unflatten(pruning.to_depth(self._listed(), depth), self.context)

    def _listed(self) -> list[pruning.Node]:
        return list(map(pruning.Node._make, self._flat({})))

    def _shape(self) -> tuple[tuple[str, str, int], ...]:
        return tuple((node.kind, node.label, len(node.children)) for node in self.nodes())

    def __eq__(self, other: object) -> bool:
        return self._shape() == other._shape() if isinstance(other, Tree) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._shape())

    def __str__(self) -> str:
        return brackets.write(self._shape())

    def __repr__(self) -> str:
        return f"Tree.parse({str(self)!r})"

    def _repr_svg_(self) -> str:
        """Draw the tree in a notebook."""
        return draw(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a flat list of nodes, since pickle and deepcopy would recurse."""
        return _unflatten, (self._flat({}), self.context)

    def _relabelled(self, labels: Mapping[int, str]) -> Tree:
        """Copy the tree with new labels, given by their nodes' indices in `nodes()`."""
        return _unflatten(self._flat(labels), self.context)

    def _flat(self, labels: Mapping[int, str]) -> list[tuple[str, str, int | None, int]]:
        nodes = enumerate(self.nodes())
        return [(n.kind, labels.get(i, n.label), n.position, len(n.children)) for i, n in nodes]


def _unflatten(
    nodes: Sequence[tuple[str, str, int | None, int]], context: Context | None = None
) -> Tree:
    """Build a tree from the (kind, label, position, arity) of its nodes in pre-order."""
    built: list[Tree] = []
    for kind, label, position, arity in reversed(nodes):
        children = tuple(built.pop() for _ in range(arity))
        built.append(Tree(label, children, kind=kind, position=position))
    return replace(built[0], context=context)


@lru_cache(maxsize=1 << 14, typed=True)
def leaf(kind: str, label: str, position: int | None = None) -> Tree:
    """Make a leaf, or reuse an equal one: most nodes are leaves, and few of them differ."""
    return Tree(label, kind=kind, position=position)


def unchecked(
    kind: str, label: str, children: tuple[Tree, ...], position: int | None, size: int
) -> Tree:
    """Make a node three times as fast as `Tree`, for a reader that has checked its parts."""
    node = object.__new__(Tree)
    _set_kind(node, kind)
    _set_label(node, label)
    _set_children(node, children)
    _set_position(node, position)
    _set_context(node, None)
    _set_size(node, size)
    return node


_set_kind, _set_label, _set_children, _set_position, _set_context, _set_size = (
    vars(Tree)[name].__set__
    for name in ("kind", "label", "children", "position", "context", "size")
)

"""The tree type. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from treekernels.trees import brackets, pruning
from treekernels.trees.brackets import FlatNode
from treekernels.trees.draw import draw
from treekernels.utils.errors import InputError

Context = tuple[str, ...]

FOREST = "FOREST"  # the kind of a root that only holds the trees of a text's sentences

_USUAL_KINDS = ("LEX", "POS", "SYNT", "COMP")  # need no check
_WRONG_TYPE = "a label is a string and children are trees; a leaf is Tree('word')"


class Rows(Protocol):
    """What a tree needs of the `Forest` of which it is a view."""

    def nodes_of(self, row: int, count: int | None = None) -> list[FlatNode]: ...
    def size_of(self, row: int) -> int: ...
    def context_of(self, row: int) -> Context | None: ...


class _Parsed(list[FlatNode]):
    """One tree's nodes, as its brackets gave them. Kernels read these and build no objects."""

    def nodes_of(self, row: int, count: int | None = None) -> list[FlatNode]:
        return self[:count]

    def size_of(self, row: int) -> int:
        return len(self)

    def context_of(self, row: int) -> None:
        return None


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
        KeLP's node type ("LEX", "POS", "SYNT", "COMP"), "MARK" for a mark, "FOREST" for a root
        over several sentences, or "" in plain Penn brackets.
    position : int, optional
        For a word's node, the index from 0 of its token in the text.
    context : tuple of str, optional
        For a root, the text's tokens, which an encoder reads.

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
    _origin: tuple[Rows, int] | None = field(default=None, init=False)  # a view's forest and row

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

    if not TYPE_CHECKING:  # or any misspelt attribute would pass

        def __getattr__(self, name: str) -> Any:
            """Read a view's field from its forest, when it is first asked for."""
            if name in _FIELDS and self._origin:
                _fill(self, name, *self._origin)
            return object.__getattribute__(self, name)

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
        return view_of(_Parsed(brackets.parse(text)), 0)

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

    def sentences(self) -> list[Tree]:
        """List the tree of each sentence: the children of a FOREST root, or else this tree.

        Examples
        --------
        >>> [str(tree) for tree in Tree.parse("(FOREST##text (S x) (S y))").sentences()]
        ['(S x)', '(S y)']
        """
        if self.kind != FOREST or not self.children:
            return [self]
        return [replace(child, context=self.context) for child in self.children]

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
        return list(map(pruning.Node._make, self._flat()))

    def _shape(self) -> tuple[tuple[str, str, int], ...]:
        return tuple([(kind, label, arity) for kind, label, _, arity in self._flat()])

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
        return _unflatten, (self._flat(), self.context)

    def _flat(self) -> list[FlatNode]:
        if self._origin:
            return self._origin[0].nodes_of(self._origin[1])
        return [(node.kind, node.label, node.position, len(node.children)) for node in self.nodes()]


def view_of(forest: Rows, row: int) -> Tree:
    """Make the tree of a forest's row. It costs next to nothing until its nodes are asked for."""
    tree = object.__new__(Tree)
    _set_origin(tree, (forest, row))
    return tree


def _fill(view: Tree, name: str, forest: Rows, row: int) -> None:
    if name == "context":
        _set_context(view, forest.context_of(row))
    elif name == "size":
        _set_size(view, forest.size_of(row))
    else:
        (kind, label, position, _), *below = forest.nodes_of(row, None if name == "children" else 1)
        _set_kind(view, kind)
        _set_label(view, label)
        _set_position(view, position)
        if name == "children":
            _set_children(view, _built(below, _unchecked))


def _unflatten(nodes: Sequence[FlatNode], context: Context | None = None) -> Tree:
    """Build a tree from its nodes in pre-order."""
    [root] = _built(
        nodes, lambda kind, label, below, at, _: Tree(label, below, kind=kind, position=at)
    )
    _set_context(root, context)
    return root


def _built(nodes: Sequence[FlatNode], make: Callable[..., Tree]) -> tuple[Tree, ...]:
    """Build the trees whose nodes come in pre-order, with a function like `_unchecked`."""
    built: list[Tree] = []
    for kind, label, position, arity in reversed(nodes):
        if arity:
            children = tuple(built[: -arity - 1 : -1])
            size = 1 + sum([child.size for child in children])
            built[-arity:] = [make(kind, label, children, position, size)]
        else:
            built.append(make(kind, label, (), position, 1))
    return tuple(built[::-1])


def _unchecked(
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
    _set_origin(node, None)
    return node


_FIELDS = "kind", "label", "children", "position", "context", "size"
_set_kind, _set_label, _set_children, _set_position, _set_context, _set_size, _set_origin = (
    vars(Tree)[name].__set__ for name in (*_FIELDS, "_origin")
)

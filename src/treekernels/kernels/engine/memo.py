"""Sharing the work before Equation 1 among kernels that differ only in their `Decay`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from treekernels.kernels.engine.blocks import Columns, Rows
from treekernels.kernels.engine.sigma import Sigma, cosines_between
from treekernels.trees.tree import Tree

T = TypeVar("T")
COSINE_BYTES = 750_000_000  # of an encoder's words in 2,000 questions; further ones are taken anew


class Memo:
    """Calls a step and, given a dict, keeps its result there. The trees must stay alive."""

    def __init__(self, kept: dict[Any, Any] | None = None) -> None:
        self._kept = kept

    def __call__(self, step: Callable[..., T], *arguments: Any) -> T:
        return self._once((step, *map(_key, arguments)), lambda: step(*arguments))

    def encoded(self, encode: Callable[[Sequence[Tree]], T], trees: Sequence[Tree]) -> T:
        if self._kept is None:
            return encode(trees)
        return self._once(tuple(map(id, trees)), lambda: encode(trees))

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        """The caller may change them."""
        kept = self._kept
        if kept is not None and (key := (Sigma, id(a), id(b), first_tree)) in kept:
            return kept[key]._replace(values=kept[key].values.copy())
        found = cosines_between(a, b, first_tree)
        if kept is not None and (held := kept.get(Sigma, 0) + found.values.nbytes) <= COSINE_BYTES:
            kept[Sigma], kept[key] = held, found._replace(values=found.values.copy())
        return found

    def _once(self, key: Any, make: Callable[[], T]) -> T:
        if self._kept is None:
            return make()
        # Of two threads' results one is kept, so that its id stays the key of later steps.
        return self._kept[key] if key in self._kept else self._kept.setdefault(key, make())


def _key(argument: Any) -> Any:
    if isinstance(argument, slice):
        return argument.start, argument.stop
    return argument if isinstance(argument, int) else id(argument)

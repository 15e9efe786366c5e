"""Caching the work before Equation 1, for kernels that differ only in their `Decay`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from treekernels.kernels.engine.blocks import Columns, Rows
from treekernels.kernels.engine.sigma import Sigma, cosines_between
from treekernels.trees.tree import Tree

T = TypeVar("T")
COSINE_BYTES = 750_000_000  # enough for all pairs of words of 2,000 questions, in context


class Uncached:
    """Takes each step from trees to cosines anew."""

    def take(self, step: Callable[..., T], *arguments: Any) -> T:
        return step(*arguments)

    def encode(self, encode: Callable[[Sequence[Tree]], T], trees: Sequence[Tree]) -> T:
        return encode(trees)

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        """A tile's cosines, in an array that the caller may overwrite."""
        return cosines_between(a, b, first_tree)


class Memo(Uncached):
    """Keeps each step's result under the ids of its arguments, so the trees must stay alive."""

    def __init__(self) -> None:
        self._results: dict[Any, Any] = {}
        self._cosines: dict[Any, Sigma] = {}
        self._room = COSINE_BYTES  # cosines that do not fit are taken anew

    def take(self, step: Callable[..., T], *arguments: Any) -> T:
        return self._once((step, *map(_key, arguments)), lambda: step(*arguments))

    def encode(self, encode: Callable[[Sequence[Tree]], T], trees: Sequence[Tree]) -> T:
        return self._once(tuple(map(id, trees)), lambda: encode(trees))

    def cosines(self, a: Rows, b: Columns, first_tree: int) -> Sigma:
        if (key := (id(a), id(b), first_tree)) not in self._cosines:
            if (found := cosines_between(a, b, first_tree)).values.nbytes > self._room:
                return found
            self._cosines[key], self._room = found, self._room - found.values.nbytes
        return self._cosines[key]._replace(values=self._cosines[key].values.copy())

    def _once(self, key: Any, make: Callable[[], T]) -> T:
        # Of two threads' results one is kept, so that its id stays the key of later steps.
        return self._results[key] if key in self._results else self._results.setdefault(key, make())


def _key(argument: Any) -> Any:
    if isinstance(argument, slice):
        return argument.start, argument.stop
    return argument if isinstance(argument, int) else id(argument)

"""An operator, a similarity or a kernel that a config names in a Python file of the user's."""

from __future__ import annotations

import logging
import runpy
import sys
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from inspect import isabstract, signature
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np

from treekernels.kernels.algebra import Comparison, Kernel, by_node
from treekernels.kernels.checks import tree_list
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath, sha256

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UserCode:
    """A function or a class, by its name. Its file is run at the first use.

    A stored model has no `files`, since it must not make us run code. Only the user names them.
    """

    files: tuple[str, ...]  # in which to look for it
    name: str
    checksum: str  # of its file, at training

    @classmethod
    def of(cls, file: StrPath | None, name: str) -> Self:
        return cls((str(Path(file).absolute()),), name, sha256(file)) if file else cls((), name, "")

    def __call__(self, *arguments: Any) -> Any:
        return self.loaded[1](*arguments)

    def _fitted(self, trees: Sequence[Tree]) -> Self:
        """With the file that it is now trained with, which need not be a stored model's."""
        is_same = not self.files or self.checksum in map(sha256, self.files)
        return self if is_same else self.of(self.loaded[0], self.name)

    @cached_property
    def loaded(self) -> tuple[str, Any]:
        """The file and its object: that of the training, or else the one file that has it."""
        if not self.files:
            raise InputError(
                f"the model uses {self.name!r:.60}, which is Python of its author's; if you trust "
                "it, name its file (--operator-file, or operator_file in load_model)"
            )
        same = [file for file in self.files if sha256(file) == self.checksum][:1]
        each = {file: _run(file).get(self.name) for file in same or self.files}
        found = {file: own for file, own in each.items() if callable(own)}
        if len(found) != 1:
            fault = "more than one" if found else "no"
            raise InputError(f"{', '.join(each)}: there is {fault} {self.name!r:.60} to call")
        if not same:
            log.warning("%s is not the file that the model was trained with", min(found))
        return found.popitem()

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out what was loaded, which pickle could not import."""
        return type(self), astuple(self)

    @property
    def __name__(self) -> str:
        return self.name


def _run(file: str) -> dict[str, Any]:
    name = f"<{Path(file).stem}>"
    sys.modules.setdefault(name, ModuleType(name))  # which numba's cache imports
    try:
        return runpy.run_path(file, run_name=name)
    except Exception as error:
        raise InputError(f"{file} cannot be run: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class UserKernel(Kernel):
    """A user's subclass of Kernel with its options, and with any word space as `space`."""

    code: UserCode
    options: dict[str, float | str | None]
    space: WordSpace | None = None

    @cached_property
    def _made(self) -> Kernel:
        file, cls = self.code.loaded
        options = self.options | ({"space": self.space} if self.space else {})
        with located(f"the kernel {self.code.name!r:.60} in {file}"):
            # A stored model says what to call and with what, so nothing else may be called.
            if not (isinstance(cls, type) and issubclass(cls, Kernel)) or isabstract(cls):
                raise InputError("it is no subclass of Kernel with a __call__")
            try:
                signature(cls).bind(**options)
            except TypeError as error:
                raise InputError(f"the config's options and space do not fit it: {error}") from None
            return cls(**options)

    def __call__(self, X: Iterable[Tree], Y: Iterable[Tree] | None = None) -> np.ndarray:
        x = tree_list(X, "X")
        return self.against(x if Y is None else Y)(x)

    def against(self, Y: Iterable[Tree]) -> Comparison:
        return _Against(self, tree_list(Y, "Y"))

    def paired(self, X: Iterable[Tree], Y: Iterable[Tree]) -> np.ndarray:
        return self._made.paired(X, Y)

    def _by_node_pair(self, a: Tree, b: Tree) -> np.ndarray:
        return self._made._by_node_pair(a, b)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.options, self.space)


class _Against:
    """The function that a `UserKernel`'s `against` returns, in a form that can be pickled."""

    def __init__(self, kernel: UserKernel, trees: Sequence[Tree]) -> None:
        self._arguments, self._compare = (kernel, trees), kernel._made.against(trees)

    def __call__(self, X: Iterable[Tree]) -> np.ndarray:
        return self._compare(X)

    def by_node(self, tree: Tree) -> np.ndarray:
        return by_node(self._compare, tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Against, self._arguments

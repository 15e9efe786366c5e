"""Fast tree kernels for text. The names below are the public interface; the rest is internal."""

from typing import TYPE_CHECKING, Any

from treekernels.errors import InputError
from treekernels.kernels.composition import Dilation, Product, Sum
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree

if TYPE_CHECKING:
    from treekernels.learning.nystroem import Nystroem

__all__ = [
    "CSPTK",
    "PTK",
    "SPTK",
    "Dilation",
    "InputError",
    "Nystroem",
    "Product",
    "Sum",
    "Tree",
    "WordSpace",
]


def __getattr__(name: str) -> Any:
    if name == "Nystroem":  # scikit-learn takes over a second to import
        from treekernels.learning.nystroem import Nystroem

        return Nystroem
    raise AttributeError(f"module 'treekernels' has no attribute {name!r}")

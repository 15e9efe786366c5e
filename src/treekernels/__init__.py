"""Fast tree kernels for text. The names below are the public interface; the rest is internal."""

from treekernels.errors import InputError
from treekernels.kernels.composition import Dilation, Product, Sum
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree

__all__ = ["CSPTK", "PTK", "SPTK", "Dilation", "InputError", "Product", "Sum", "Tree", "WordSpace"]

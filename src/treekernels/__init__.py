"""Fast tree kernels for text. The names below are the public interface; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treekernels.kernels.algebra import Kernel
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.kernels.composition.linear_models import ADD, FADD, RADD, RFADD
from treekernels.kernels.composition.operators import Dilation, Product, Sum, SupportSubspace
from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
from treekernels.kernels.subset_tree import SSTK, STK
from treekernels.parsing.documents import tree_from
from treekernels.space.encoder import Encoder
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError
from treekernels.utils.offline import set_offline

if TYPE_CHECKING:
    from treekernels.estimators.loading import load_model
    from treekernels.estimators.pairs import PairClassifier, PairRanker, PairRegressor
    from treekernels.estimators.relations import RelationClassifier
    from treekernels.estimators.texts import TextClassifier, TextRegressor
    from treekernels.estimators.transformers import DistributedTrees, Nystroem, TreeMaker
    from treekernels.models.inputs import default_space
    from treekernels.models.parser import Parser

# Imported when first used, the lightest first: scikit-learn alone takes over a second.
_LAZY = "models.parser", "models.inputs", "estimators.transformers", "estimators.loading"

__all__ = [
    "ADD",
    "CSPTK",
    "FADD",
    "PTK",
    "RADD",
    "RFADD",
    "SPTK",
    "SSTK",
    "STK",
    "Dilation",
    "DistributedTrees",
    "Encoder",
    "FullAdditive",
    "InputError",
    "Kernel",
    "Nystroem",
    "PairClassifier",
    "PairRanker",
    "PairRegressor",
    "Parser",
    "Product",
    "RelationClassifier",
    "Sum",
    "SupportSubspace",
    "TextClassifier",
    "TextRegressor",
    "Tree",
    "TreeMaker",
    "WordSpace",
    "default_space",
    "load_model",
    "set_offline",
    "tree_from",
]


def __getattr__(name: str) -> Any:
    for lazy in _LAZY if name in __all__ else ():
        if hasattr(module := import_module(f"treekernels.{lazy}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'treekernels' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

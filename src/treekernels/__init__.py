"""Fast tree kernels for text. The names below are the public interface; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treekernels.analysis.audit import audit
    from treekernels.analysis.evaluate import evaluate
    from treekernels.analysis.search import SearchIndex
    from treekernels.analysis.suggest import suggest
    from treekernels.encoders.encoder import Encoder
    from treekernels.estimators.bundling import bundle
    from treekernels.estimators.loading import load_model
    from treekernels.estimators.pairs import PairClassifier, PairRanker, PairRegressor
    from treekernels.estimators.relations import RelationClassifier
    from treekernels.estimators.texts import TextClassifier, TextRegressor
    from treekernels.estimators.transformers import DistributedTrees, Nystroem, TreeMaker
    from treekernels.kernels.algebra import Kernel, PairKernel
    from treekernels.kernels.composition.full_additive import FullAdditive
    from treekernels.kernels.composition.linear_models import ADD, FADD, RADD, RFADD
    from treekernels.kernels.composition.operators import Dilation, Product, Sum, SupportSubspace
    from treekernels.kernels.partial_tree import CSPTK, PTK, SPTK
    from treekernels.kernels.subset_tree import SSTK, STK
    from treekernels.models.inputs import default_space
    from treekernels.models.parser import Parser
    from treekernels.parsing.documents import tree_from
    from treekernels.space.word_space import WordSpace
    from treekernels.trees.tree import Tree
    from treekernels.utils.errors import InputError
    from treekernels.utils.offline import set_offline

# Each is imported when first used, so that a command or a job pays only for what it needs.
_MODULES = {
    "analysis.audit": ["audit"],
    "estimators.bundling": ["bundle"],
    "analysis.evaluate": ["evaluate"],
    "estimators.loading": ["load_model"],
    "estimators.pairs": ["PairClassifier", "PairRanker", "PairRegressor"],
    "estimators.relations": ["RelationClassifier"],
    "analysis.search": ["SearchIndex"],
    "analysis.suggest": ["suggest"],
    "estimators.texts": ["TextClassifier", "TextRegressor"],
    "estimators.transformers": ["DistributedTrees", "Nystroem", "TreeMaker"],
    "kernels.algebra": ["Kernel", "PairKernel"],
    "kernels.composition.full_additive": ["FullAdditive"],
    "kernels.composition.linear_models": ["ADD", "FADD", "RADD", "RFADD"],
    "kernels.composition.operators": ["Dilation", "Product", "Sum", "SupportSubspace"],
    "kernels.partial_tree": ["CSPTK", "PTK", "SPTK"],
    "kernels.subset_tree": ["SSTK", "STK"],
    "models.inputs": ["default_space"],
    "models.parser": ["Parser"],
    "parsing.documents": ["tree_from"],
    "encoders.encoder": ["Encoder"],
    "space.word_space": ["WordSpace"],
    "trees.tree": ["Tree"],
    "utils.errors": ["InputError"],
    "utils.offline": ["set_offline"],
}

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
    "PairKernel",
    "PairRanker",
    "PairRegressor",
    "Parser",
    "Product",
    "RelationClassifier",
    "SearchIndex",
    "Sum",
    "SupportSubspace",
    "TextClassifier",
    "TextRegressor",
    "Tree",
    "TreeMaker",
    "WordSpace",
    "audit",
    "bundle",
    "default_space",
    "evaluate",
    "load_model",
    "set_offline",
    "suggest",
    "tree_from",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"treekernels.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'treekernels' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

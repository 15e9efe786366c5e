"""The estimators on single texts."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import ClassifierMixin, TransformerMixin

from treekernels.estimators import arguments
from treekernels.estimators.base import PARSER, ClassifyingEstimator, ConfigSource
from treekernels.estimators.parameters import Estimator
from treekernels.kernels.algebra import Kernel
from treekernels.models.explanation import Explanation, explain
from treekernels.models.parser import Parser
from treekernels.models.tasks import KERNEL_FOR_FORM, TEXT_CLASSES
from treekernels.models.texts import Texts
from treekernels.trees.tree import Tree


class TreeMaker(TransformerMixin, Estimator):
    """Turns strings or parsed documents into trees of one form. It has nothing to learn.

    Parameters
    ----------
    form : {"clct", "cgrct", "lct", "grct", "loct"}
    parser, collapsed
        As in TextClassifier.

    Examples
    --------
    >>> import conllu
    >>> from treekernels import TreeMaker
    >>> parsed = conllu.parse("1\\tRun\\trun\\t_\\tVB\\t_\\t0\\troot\\t_\\t_")
    >>> TreeMaker("grct").transform(parsed)
    [Tree.parse('(SYNT##root(POS##VB(LEX##run::v)))')]
    """

    def __init__(
        self, form: str = "clct", *, parser: Parser = PARSER, collapsed: bool = True
    ) -> None:
        self.form = form
        self.parser = parser
        self.collapsed = collapsed

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> list[Tree]:
        return list(Texts(arguments.texts_of(X), self.parser, self.collapsed).trees(self.form))

    def __sklearn_is_fitted__(self) -> bool:
        return True


class TextClassifier(ClassifierMixin, ClassifyingEstimator):
    """An SVM on a tree kernel, or any model of a config, for strings, trees or parsed documents.

    Parameters
    ----------
    kernel : Kernel or str, optional
        A kernel, or a model's name such as "tuned_sptk_lct". By default, CSPTK on the default
        space, or what suits the trees if they are given.
    form : str, optional
        Of the trees that texts become. By default, "clct" with a CSPTK, and else "lct".
    C : float or sequence of float
        Cross-validation chooses among several.
    folds : int
    landmarks : int, "auto" or None
        Training rows to compare texts with. None is all, as is "auto" up to 15,000.
    parser : Parser
    collapsed : bool
        Drop punctuation, and fold prepositions and conjunctions into relations.
    random_state : int
        Seeds the folds and the landmarks.
    config : str, Path or dict, optional
        A config for the named model. It decides each parameter that is left at its default.

    Examples
    --------
    >>> from treekernels import PTK, TextClassifier, Tree
    >>> trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]
    >>> TextClassifier(PTK()).fit(trees, [*"aaabbb"]).predict([Tree.parse("(S (A y))")]).tolist()
    ['b']
    >>> TextClassifier("tuned_tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).predict(["d"])
    array([1])
    """

    _TASK, _KERNELS = TEXT_CLASSES, "kernel"

    def __init__(
        self,
        kernel: Kernel | str | None = None,
        *,
        form: str | None = None,
        C: float | Sequence[float] = (1, 3, 10, 30),
        folds: int = 5,
        landmarks: int | str | None = "auto",
        parser: Parser = PARSER,
        collapsed: bool = True,
        random_state: int = 0,
        config: ConfigSource = None,
    ) -> None:
        self.kernel = kernel
        self.form = form
        self.C = C
        self.folds = folds
        self.landmarks = landmarks
        self.parser = parser
        self.collapsed = collapsed
        self.random_state = random_state
        self.config = config

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Split the decision value of `label`, or else of the predicted class, into its parts."""
        return explain(self._trained, text, label)

    def _kernels(self, example: Any) -> list[tuple[Any, str]]:
        if self.kernel is not None:
            return [arguments.with_form(self.kernel, self.form, self._TASK.forms)]
        name = KERNEL_FOR_FORM.get(self.form or "") or self._TASK.default_kernels(example)[0]
        return [(kernel, self.form or form) for kernel, form in self._default_kernels([name])]

"""The estimators on single texts, and on the relation between two entities in a text."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from treekernels.estimators import arguments
from treekernels.estimators.base import (
    Candidates,
    ClassifyingEstimator,
    ModelEstimator,
    RegressingEstimator,
)
from treekernels.kernels.algebra import Kernel
from treekernels.models.tasks import RELATIONS, TEXT_CLASSES, TEXT_SCORES
from treekernels.report.fragments import Fragments


class _SingleTextEstimator(ModelEstimator):
    def fragments(
        self,
        label: Any = None,
        *,
        top: int = 8,
        min_nodes: int = 1,
        min_rows: int = 1,
        structure: bool = False,
    ) -> Fragments:
        """List the tree fragments with the greatest weight for and against each class.

        Of fragments that occur in nearly the same rows, only the heaviest is listed.

        Parameters
        ----------
        label : optional
            The only class to list. Without it, each of two classes has just those for it.
        top : int, default=8
            How many to list for a class, and how many against it.
        min_nodes, min_rows : int, default=1
            Leave out the fragments that have fewer nodes, or are in fewer of the model's rows.
        structure : bool, default=False
            Leave out the fragments that have words.

        Returns
        -------
        Fragments
            A list, which prints as a table and is drawn in a notebook.

        Examples
        --------
        >>> from treekernels import PTK, TextClassifier, Tree
        >>> trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]
        >>> model = TextClassifier(PTK()).fit(trees, [*"aaabbb"])
        >>> [(each.label, each.brackets) for each in model.fragments(top=1, min_nodes=2)]
        [('a', '(A x)'), ('b', '(A y)')]
        """
        from treekernels.explain.fragments import fragments_of  # and numba

        return fragments_of(
            self._trained,
            label,
            top=top,
            min_nodes=min_nodes,
            min_rows=min_rows,
            structure=structure,
        )


@dataclass(eq=False, repr=False)
class _TextEstimator(_SingleTextEstimator):
    kernel: Kernel | str | None = None
    _: KW_ONLY
    form: str | None = None

    _KERNELS = "kernel"


@dataclass(eq=False, repr=False, kw_only=True)
class TextClassifier(_TextEstimator, ClassifyingEstimator):
    """Classifies strings, trees or parsed documents, with a named model or an SVM on a kernel.

    Parameters
    ----------
    kernel : Kernel or str, optional
        A model's name, such as "tuned_sptk_lct", or a kernel for an SVM. By default "auto" or, for
        trees that are given, the kernel that suits them.
    form : str, optional
        The tree form for a kernel. By default, "clct" with a CSPTK, and otherwise "lct".
    C : float or sequence of float, optional
        An SVM's penalty for errors. Cross-validation chooses among several.
    metric : str, optional
        The score that chooses the settings: "accuracy", "f1", "macro_f1" or "mcc". By default, an
        SVM goes by accuracy, and "auto" by macro-F1.
    class_weight : dict or "balanced", optional
        How much each class counts, as in scikit-learn.
    abstain : float, optional
        Withhold the answer on unfamiliar and doubtful texts, at the cost of about this share of
        ordinary ones. `predict` then gives None, and `withheld` the reason.
    class_names : list of str or dict, optional
        The names of the classes 0, 1 and so on, or by label, from which "auto" also learns. Give
        `sorted(set(y))` inside a wrapper that numbers the classes, such as VotingClassifier.
    folds : int, optional
        The number of folds in the cross-validation of an SVM, or of a linear model.
    landmarks : int, "auto" or None
        None compares each text with all training rows. A number asks for a linear model, in which
        a kernel without vectors compares with so many. "auto" chooses by the texts' size.
    parser : Parser, optional
        The parser for texts that are strings.
    collapsed : bool, optional
        Drop punctuation, and fold prepositions and conjunctions into relations.
    random_state : int or RandomState, optional
        Seeds the folds and the landmarks.
    config : str, Path or dict, optional
        Changes to the default config, which decides each parameter that is None.
    baseline : bool
        Also cross-validate an SVM's bag of words, for `report`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    best_params_ : dict
        The settings that cross-validation chose.
    cv_score_ : float
        The cross-validated accuracy, or else `metric`, up to 1.
    cv_interval_ : tuple
        Its 95% interval.

    Examples
    --------
    >>> from treekernels import PTK, TextClassifier, Tree
    >>> trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]
    >>> TextClassifier(PTK()).fit(trees, [*"aaabbb"]).predict([Tree.parse("(S (A y))")]).tolist()
    ['b']
    >>> TextClassifier("tuned_tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1]).predict(["d"])
    array([1])
    """

    _TASK = TEXT_CLASSES

    C: Candidates = None
    class_names: Sequence[str] | Mapping[Any, str] | None = None


@dataclass(eq=False, repr=False)
class TextRegressor(_TextEstimator, RegressingEstimator):
    """Gives a text a number, by kernel ridge regression. `score` gives R².

    Parameters
    ----------
    kernel : Kernel or str, optional
        A kernel, or a model's name. By default "auto".
    form, folds, landmarks, parser, collapsed, random_state, config, baseline
        As in TextClassifier.

    Attributes
    ----------
    best_params_, cv_score_, cv_interval_
        As in PairRegressor.

    Examples
    --------
    >>> from treekernels import TextRegressor
    >>> texts = [f"{word} {thing}" for word in ("cheap", "dear") for thing in "abcdef"]
    >>> TextRegressor("tfidf").fit(texts, [100] * 6 + [900] * 6).predict(["dear a"]).round(-2)
    array([900.])
    """

    _TASK = TEXT_SCORES


@dataclass(eq=False, repr=False)
class RelationClassifier(_SingleTextEstimator, ClassifyingEstimator):
    """Says how two entities in a text are related.

    A row of X is a string with the tags `<e1>...</e1>` and `<e2>...</e2>`, or a text and two
    spans: `("Cats have fur", (0, 4), (10, 13))`. A span counts characters, as a slice does.

    Parameters
    ----------
    kernel : str, optional
        A model's name, by default "auto". "auto_treeless" needs no parser.
    metric, class_weight, abstain
        As in TextClassifier, but the `metric` is "relation_f1" by default.
    C, folds, landmarks, parser, collapsed, random_state, config, baseline
        As in TextClassifier.

    Attributes
    ----------
    classes_, best_params_, cv_score_, cv_interval_
        As in TextClassifier.

    Examples
    --------
    >>> from treekernels import RelationClassifier
    >>> texts = [f"<e1>{x}</e1> {verb} <e2>it</e2>" for verb in ("has", "eats") for x in "abc"]
    >>> model = RelationClassifier("auto_treeless").fit(texts, ["owner"] * 3 + ["eater"] * 3)
    >>> model.predict([("Tom eats fish", (0, 3), (9, 13))]).tolist()
    ['eater']
    """

    _TASK, _KERNELS = RELATIONS, "kernel"

    kernel: str | None = None
    _: KW_ONLY
    C: Candidates = None

    def _items(self, X: Any) -> list[Any]:
        return arguments.relations_of(X)

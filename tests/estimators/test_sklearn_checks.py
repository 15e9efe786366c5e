"""scikit-learn's own checks, on every estimator.

They feed matrices of numbers. So each estimator gets a subclass that first spells a row of numbers
as the text, the pair or the tree that it takes. The checks of the matrix itself are exceptions.
"""

import zlib

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import treekernels as tk
from treekernels.estimators.arguments import Estimator
from treekernels.trees.sentence import Word


class OnNumbers:
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = True, False
        for own in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            own.poor_score = True  # the words keep little of the numbers
        return tags

    def _words(self, X):
        """Close numbers share a word."""
        X = np.asarray(X, float)
        if getattr(self, "_width", X.shape[1]) != X.shape[1]:
            raise ValueError("another width")  # or the longest checks would stop halfway
        rows = X[:, :3].tolist()
        return [[f"{c}{v * 4 // 1:.0f}" for c, v in zip("abc", row, strict=False)] for row in rows]

    def _trees(self, X):
        return [tk.Tree("S", map(tk.Tree, row)) for row in self._words(X)]


class OnTexts(OnNumbers):
    def _fit(self, X, *others):
        self._width = np.asarray(X).shape[1]
        return super()._fit(X, *others)

    def _items(self, X):
        return super()._items([self._row(" ".join(row)) for row in self._words(X)])

    def _row(self, text):
        return tk.Tree("S", map(tk.Tree, text.split()))


class OnPairs(OnTexts):
    def _row(self, text):
        return super()._row(text), tk.Tree.parse("(S a0 a1 b0 b1 b1)")


class OnTrees(OnNumbers):
    def transform(self, X):
        return super().transform(self._trees(X))


class TextClassifier(OnTexts, tk.TextClassifier):
    pass


class TextRegressor(OnTexts, tk.TextRegressor):
    pass


class RelationClassifier(OnTexts, tk.RelationClassifier):
    def _row(self, text):
        return f"<e1>a</e1> {text} <e2>b</e2>"


class PairClassifier(OnPairs, tk.PairClassifier):
    pass


class PairRegressor(OnPairs, tk.PairRegressor):
    pass


class PairRanker(OnTexts, tk.PairRanker):
    def _row(self, text):
        return f"query {zlib.crc32(text.encode()) % 3}", text


class Nystroem(OnTrees, tk.Nystroem):
    def fit(self, X, y=None):
        self._width = np.asarray(X).shape[1]
        return super().fit(self._trees(X), y)

    def fit_transform(self, X, y=None):
        return tk.Nystroem(**self.get_params(deep=False)).fit_transform(self._trees(X))


class DistributedTrees(OnTrees, tk.DistributedTrees):
    pass


class TreeMaker(OnNumbers, tk.TreeMaker):
    def transform(self, X):
        parses = [
            [Word(w, w, "NN", i - 1, "dep") for i, w in enumerate(row)] for row in self._words(X)
        ]
        return np.array([[zlib.crc32(str(t).encode())] for t in super().transform(parses)], float)


ESTIMATORS = [
    TextClassifier(tk.PTK(), C=10, folds=2),
    TextRegressor(tk.PTK(), folds=2),
    RelationClassifier("tfidf", C=10, folds=2),
    PairClassifier([tk.PTK()], C=10, gamma=1, folds=2),
    PairRegressor([tk.PTK()], C=1, epsilon=0.1, gamma=1, folds=2),
    PairRanker("ridge_word_edits", folds=2),
    Nystroem(tk.PTK(), 10),
    DistributedTrees(tk.PTK(), 16),
    TreeMaker("lct"),
]

OF_THE_MATRIX = """estimator_sparse_tag estimators_empty_data_messages estimators_nan_inf fit1d
    fit2d_predict1d n_features_in n_features_in_after_fitting"""


def exceptions(estimator):
    """The checks that must fail, with their reasons."""
    numbers = "X holds texts or trees, so it has no features, NaN or sparse form to check"
    reasons = dict.fromkeys(OF_THE_MATRIX.split(), numbers)
    if hasattr(estimator, "transform"):
        reasons["complex_data"] = numbers
    if get_tags(estimator).requires_fit:
        reasons["estimator_sparse_array"] = reasons["estimator_sparse_matrix"] = numbers
    else:
        reasons["dtype_object"] = "fit ignores X"
    if is_classifier(estimator):
        reasons["sample_weight_equivalence_on_dense_data"] = (
            "repeating rows changes the folds, and so the calibration of the probabilities"
        )
    elif hasattr(estimator, "predict"):
        reasons["fit2d_1sample"] = "one row is refused, but as rows that all have the same score"
    return {f"check_{name}": reason for name, reason in reasons.items()}


@pytest.mark.filterwarnings("ignore:Casting complex values")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=exceptions, xfail_strict=True)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_every_estimator_is_checked():
    public = [getattr(tk, name) for name in tk.__all__]
    estimators = [each for each in public if isinstance(each, type) and issubclass(each, Estimator)]
    assert {each.__name__ for each in estimators} == {type(each).__name__ for each in ESTIMATORS}


def test_the_tags_say_that_x_is_no_matrix():
    tags = get_tags(tk.TextClassifier()).input_tags
    assert tags.string and not tags.two_d_array

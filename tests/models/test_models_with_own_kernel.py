"""A user's subclass of Kernel, in a sum with ours."""

import pickle

import numpy as np
import pytest
from explanations import assert_explains
from samples import LABELS, NEW_PAIRS, NEW_SCORES, NEW_TEXTS, PAIRS, SCORES, TEXTS
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from treekernels import PTK, InputError, Kernel, PairRegressor, TextClassifier, TreeMaker


class SimilarSize(Kernel):
    def __call__(self, X, Y=None):
        x = [tree.size for tree in X]
        y = x if Y is None else [tree.size for tree in Y]
        return np.exp(-abs(np.subtract.outer(x, y)) / 5)


KERNEL = PTK() + 0.5 * SimilarSize()


@pytest.fixture(scope="module")
def model(small_parser):
    return clone(TextClassifier(KERNEL, C=3, parser=small_parser)).fit(TEXTS, LABELS)


def test_it_trains_as_scikit_learn_does_on_its_matrix(model, small_parser):
    trees, new = map(TreeMaker("lct", parser=small_parser).transform, (TEXTS, NEW_TEXTS))
    svm = OneVsRestClassifier(SVC(C=3, kernel="precomputed")).fit(KERNEL(trees), LABELS)
    expected = svm.decision_function(KERNEL(new, trees))
    np.testing.assert_allclose(model.decision_function(NEW_TEXTS), expected, atol=0.005)


def test_its_part_of_a_decision_goes_to_the_whole_text(model):
    assert "(the text as a whole)" in str(assert_explains(model, NEW_TEXTS[0]))


def test_it_scores_pairs(small_parser):
    model = PairRegressor([KERNEL, SimilarSize()], parser=small_parser).fit(PAIRS, SCORES)
    assert np.corrcoef(model.predict(NEW_PAIRS), NEW_SCORES)[0, 1] > 0.7


def test_only_pickle_stores_it(model, tmp_path):
    with pytest.raises(InputError, match="holds a SimilarSize cannot be saved without pickle"):
        model.save(tmp_path / "model")
    assert not any(tmp_path.iterdir())
    found = pickle.loads(pickle.dumps(model)).decision_function(NEW_TEXTS)
    assert np.array_equal(found, model.decision_function(NEW_TEXTS))


def test_a_matrix_of_the_wrong_shape_is_refused(small_parser):
    class Square(SimilarSize):
        def __call__(self, X, Y=None):
            return super().__call__(X)

    with pytest.raises(InputError, match="Square must give 27 x 5 finite values"):
        TextClassifier(Square(), landmarks=5, parser=small_parser).fit(TEXTS, LABELS)

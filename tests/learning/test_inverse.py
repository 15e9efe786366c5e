import numpy as np
import pytest

from treekernels.learning.inverse import invert


@pytest.fixture(autouse=True, params=[0, 3000], ids=["in steps", "at once"])
def way(request, monkeypatch):
    monkeypatch.setattr("treekernels.learning.inverse.MOST_AT_ONCE", request.param)


@pytest.mark.parametrize("rows", [1, 256, 257, 600])
def test_the_inverse_is_lapacks(rows):
    vectors = np.random.default_rng(rows).random((rows, 30))
    gram = vectors @ vectors.T + 0.01 * np.eye(rows)
    invert(found := gram.copy("F"))
    np.testing.assert_allclose(found, np.linalg.inv(gram), atol=1e-7)


def test_an_indefinite_matrix_is_refused():
    gram = np.eye(300)
    gram[0, -1] = gram[-1, 0] = 2
    with pytest.raises(np.linalg.LinAlgError):
        invert(gram)

"""The threaded SVD and its sparse products, against scikit-learn and scipy."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from treekernels.space import svd


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(svd, "BLOCK_ROWS", 97)
    for name, value in {"MOST_ROWS": 7, "NARROWEST": 16, "WIDEST": 50}.items():
        monkeypatch.setattr(svd, name, value)


def drawn(rows, columns, density=0.1):
    random = np.random.default_rng(0)
    filled = random.random((rows, columns)) < density * random.random((rows, 1))
    filled[3] = filled[:, -1] = False
    return sparse.csr_array(filled * random.random(filled.shape, np.float32))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("density", [0, 0.02, 1])
def test_the_product_is_scipys(density, threads):
    matrix = drawn(300, 210, density)
    factor, out = svd.dense(210, 40), svd.dense(300, 40)
    factor[:], out[:] = np.random.default_rng(0).random(factor.shape), np.nan
    svd.product(matrix, factor, out, threads)
    np.testing.assert_allclose(out, matrix @ factor, rtol=1e-5)


@pytest.mark.parametrize("shape", [(700, 500), (500, 700), (500, 500)])
def test_the_factors_are_scikit_learns(shape):
    matrix = drawn(*shape)
    u, singular, v = randomized_svd(
        matrix.astype(float), 10, n_oversamples=100, n_iter=7, random_state=5
    )
    for found, expected in zip(
        svd.truncated_svd(matrix, 10, 5, 1), (u, singular, v.T), strict=True
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=2e-5)


def test_threads_change_no_bit():
    alone, *others = (svd.truncated_svd(drawn(700, 500), 10, 0, n) for n in (1, 2, 5))
    for factors in others:
        assert all(map(np.array_equal, factors, alone))


@pytest.mark.parametrize("rank", [0, 1, 5, 30])
@pytest.mark.parametrize("empty_rows", [0, 170])
@pytest.mark.parametrize("smallest", [1, 1e-4])
def test_a_low_rank_and_a_steep_spectrum(rank, empty_rows, smallest):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(n, 30)))[0][:, :rank] for n in (30, 150))
    values = np.geomspace(1, smallest, rank)
    table = np.pad(left * values @ right.T, [(0, empty_rows), (0, 0)])
    u, singular, v = svd.truncated_svd(sparse.csr_array(table, dtype=np.float32), 30, 0, 1)
    np.testing.assert_allclose(singular, np.pad(values, (0, 30 - rank)), atol=2e-6)
    np.testing.assert_allclose(u * singular @ v.T, table, atol=2e-6)

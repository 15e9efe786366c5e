from unittest.mock import Mock

import numpy as np

from treekernels.learning import smo


def test_a_badly_scaled_matrix_is_given_up_early(monkeypatch):
    random = np.random.default_rng(0)
    points, signs = random.normal(size=(24, 3)), np.sign(random.normal(size=(24, 6)))
    gram, costs = (points @ points.T).astype(np.float32), [1, 3, 10, 30]
    assert not any(fits.capped for fits in smo.svm_path(gram, signs, costs))

    monkeypatch.setattr(smo, "_sweep", sweep := Mock(wraps=smo._sweep))
    assert [fits.capped for fits in smo.svm_path(gram * 1e9, signs, costs)] == [6] * 4
    assert sweep.call_count < 30_000  # for all 24 fits

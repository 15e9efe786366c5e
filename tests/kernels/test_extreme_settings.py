"""Settings whose values would be zeros or infinities are refused; those near them work."""

import numpy as np
import pytest

from treekernels import (
    PTK,
    SPTK,
    SSTK,
    Dilation,
    DistributedTrees,
    InputError,
    Sum,
    Tree,
    WordSpace,
)

SPACE = WordSpace(["x"], [[1, 0]])
TREES = [Tree.parse("(S (A x) (B y))"), Tree.parse("(S (A x) (B z))")]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PTK(lam=1e-170), r"lam \* lam is too small"),
        (lambda: PTK(lam=1e200), r"lam \* lam is too large"),
        (lambda: PTK(lam=1e-100, mu=1e-150), r"mu \* lam \* lam is too small"),
        (lambda: PTK(terminal_factor=1e-320), "terminal_factor .* too small"),
        (lambda: PTK(lam=1e-30, normalize=False), "too small for a 32-bit"),
        (lambda: SPTK(SPACE, syntax_weight=1e-320), "syntax_weight .* too small"),
        (lambda: SPTK(SPACE, threshold=1.5), "threshold must be .* from 0 to 1,"),
        (lambda: SSTK(1e-320), "lam is too small"),
        (lambda: DistributedTrees(PTK(lam=1e-30)).fit(), "too small for a 32-bit"),
        (lambda: 1e-60 * PTK(), "too small for a 32-bit"),
        (lambda: Sum(alpha=1e-30, beta=1e-30), "closer to 1"),
        (lambda: Sum(alpha=1e30), "closer to 1"),
        (lambda: Dilation(factor=1e30), "factor must be"),
    ],
)
def test_settings_beyond_a_float_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "kernel", [PTK(lam=1e-150), PTK(lam=1e-18, normalize=False), SPTK(SPACE, threshold=1)]
)
def test_settings_just_within_give_no_zeros(kernel):
    assert kernel(TREES).astype(np.float32).all()

"""The kernels against values that KeLP computed."""

import json

import numpy as np
import pandas as pd
import pytest

from treekernels import CSPTK, PTK, SPTK, WordSpace
from treekernels.trees.klp import read_klp_trees


@pytest.fixture(scope="module")
def kelp(public_data):
    return public_data / "kelp"


def test_every_partial_tree_case(kelp):
    space = WordSpace.load(kelp / "space16.txt")
    values = pd.read_csv(kelp / "values.tsv", sep="\t")
    cases = [c for c in json.loads((kelp / "cases.json").read_text()) if "PTK" in c["kernel"]]
    assert len(cases) == 13
    for case in cases:
        trees = read_klp_trees(kelp / "TREC_10.coarse.klp.gz", case["trees"])
        rows = values[values.case == case["case"]]
        assert len(rows) == 499
        make = {"PTK": PTK, "SPTK": SPTK, "CSPTK": CSPTK}[case["kernel"]]
        arguments = () if make is PTK else (space,)
        for normalize, expected in ((False, rows.raw), (True, rows.normalised)):
            kernel = make(*arguments, normalize=normalize, **case["params"])
            paired = kernel.paired([trees[i] for i in rows.i], [trees[j] for j in rows.j])
            for found in (paired, kernel(trees)[rows.i, rows.j]):
                np.testing.assert_allclose(found, expected, rtol=1e-5, err_msg=case["case"])


def test_published_ptk_scores(kelp):
    trees = read_klp_trees(kelp / "TREC_10.coarse.klp.gz", "grct")
    found = PTK(terminal_factor=5).paired(trees[:-1], trees[1:])
    np.testing.assert_allclose(found, np.loadtxt(kelp / "ptk_scores.txt"), rtol=1e-5)

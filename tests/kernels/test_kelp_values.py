"""The kernels against values that KeLP computed."""

import json

import numpy as np
import pandas as pd
import pytest
from forests import read_klp_trees

from treekernels import CSPTK, PTK, SPTK, SSTK, WordSpace


@pytest.fixture(scope="module")
def kelp(public_data):
    return public_data / "kelp"


def test_every_case(kelp):
    space = WordSpace.load(kelp / "space16.txt")
    values = pd.read_csv(kelp / "values.tsv", sep="\t")
    cases = json.loads((kelp / "cases.json").read_text())
    assert len(cases) == 15
    for case in cases:
        trees = read_klp_trees(kelp / "TREC_10.coarse.klp.gz", case["trees"])
        rows = values[values.case == case["case"]]
        assert len(rows) == 499
        make = {"SSTK": SSTK, "PTK": PTK, "SPTK": SPTK, "CSPTK": CSPTK}[case["kernel"]]
        arguments = () if make in (PTK, SSTK) else (space,)
        for normalize, expected in ((False, rows.raw), (True, rows.normalised)):
            kernel = make(*arguments, normalize=normalize, **case["params"])
            paired = kernel.paired([trees[i] for i in rows.i], [trees[j] for j in rows.j])
            for found in (paired, kernel(trees)[rows.i, rows.j]):
                np.testing.assert_allclose(found, expected, rtol=1e-5, err_msg=case["case"])


@pytest.mark.parametrize(("name", "kernel"), [("ptk", PTK(terminal_factor=5)), ("sstk", SSTK())])
def test_published_scores(kelp, name, kernel):
    trees = read_klp_trees(kelp / "TREC_10.coarse.klp.gz", "grct")
    found = kernel.paired(trees[:-1], trees[1:])
    np.testing.assert_allclose(found, np.loadtxt(kelp / f"{name}_scores.txt"), rtol=1e-5)

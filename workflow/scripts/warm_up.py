"""Compile the engine or the solvers into numba's cache, by using them on next to nothing."""

import numpy as np

from treekernels.kernels.partial_tree import CSPTK
from treekernels.learning.smo import svm_path
from treekernels.learning.working_sets import svr_path
from treekernels.pipeline.job import job
from treekernels.space.word_space import WordSpace
from treekernels.trees.tree import Tree

with job(snakemake):
    if snakemake.wildcards.compiled == "kernels":
        space = WordSpace(["feed", "cat", "dog"], np.eye(3) + 1)
        form = "(COMP##dobj<feed::v,{0}::n>(LEX##{0}::n(POS##NN))(SYNT##dobj))"
        CSPTK(space)([Tree.parse(form.format(noun)) for noun in ("cat", "dog")])
    else:
        gram, signs = np.eye(2, dtype=np.float32), np.array([1.0, -1.0])
        next(svm_path(gram, signs[:, None], [1]))
        next(svr_path(gram, signs, np.ones(2, bool), [1], 0.1, 100))

"""Words with vectors, and wide trees, for the engine's tests."""

import numpy as np

from treekernels import Tree, WordSpace

LEMMAS = [f"w{i}" for i in range(300)]
SPACE = WordSpace(LEMMAS[:280], np.random.default_rng(0).normal(0.1, 1, (280, 50)))


def fan(labels):
    return Tree("root", [Tree(str(label)) for label in labels])

"""Words with vectors, wide trees and KeLP's trees, for the engine's tests."""

import numpy as np

from treekernels import Tree, WordSpace
from treekernels.trees.klp import parse_line
from treekernels.utils.streams import numbered_lines

LEMMAS = [f"w{i}" for i in range(300)]
SPACE = WordSpace(LEMMAS[:280], np.random.default_rng(0).normal(0.1, 1, (280, 50)))


def fan(labels):
    return Tree("root", [Tree(str(label)) for label in labels])


def read_klp_trees(path, name):
    examples = (each for _, line in numbered_lines(path) for each in parse_line(line)[1])
    return [Tree.parse(example.trees[name]) for example in examples]

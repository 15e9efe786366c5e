import random

import pytest
from forests import LEMMAS

from treekernels.kernels.engine import panels
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word


@pytest.fixture(scope="module")
def forest():
    pick = random.Random(0)

    def word(index):
        lemma, head = pick.choice(LEMMAS), pick.randrange(index) if index else -1
        return Word(lemma, lemma, pick.choice(["NN", "VB"]), head, pick.choice("abc"))

    lengths = [pick.randint(1, 12) for _ in range(700)]
    trees = [build_tree([word(i) for i in range(length)], "clct") for length in lengths]
    assert sum(tree.size for tree in trees) > 2 * panels.SIZES.block_nodes
    return trees

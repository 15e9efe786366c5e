"""How the engine reads the nodes and labels of `Tree` objects."""

import sys

import numpy as np
import pytest
from forests import SPACE

from treekernels import CSPTK, PTK, SPTK, SSTK, Tree
from treekernels.kernels.engine.nodes import flatten


@pytest.mark.parametrize("children", [(), (Tree("x"),) * 3, [Tree("x")], None])
def test_a_tree_that_was_changed_by_force_is_refused(children):
    tree = Tree.parse("(S x)")
    object.__setattr__(tree, "children", children)
    with pytest.raises(TypeError, match="changed after it was made"):
        PTK()([tree, Tree("y")])


def test_a_subclass_may_compute_its_fields():
    def computed(name, function):
        slot = vars(Tree)[name]
        return property(lambda tree: function(slot.__get__(tree)), slot.__set__)

    class Mirrored(Tree):
        label = computed("label", str.lower)
        children = computed("children", lambda below: below[::-1])

    given = [Mirrored.parse(text) for text in ("(S (Aa Xx Yy) (Bb z))", "(S (aa xx yy) Bb)")]
    plain = [Tree.parse(text) for text in ("(s (bb z) (aa yy xx))", "(s bb (aa yy xx))")]
    assert np.array_equal(SPTK(SPACE)(given), SPTK(SPACE)(plain))


@pytest.mark.parametrize("kind", ["", "LEX", "COMP"])
def test_labels_with_the_same_bytes_differ(kind):
    labels = ["r<AS,*::*>", "r<十,*::*>"] if kind == "COMP" else ["AS", "十"]
    for kernel in PTK(), SSTK(), CSPTK(SPACE), SPTK(SPACE, penn_leaves=True):
        assert kernel([Tree(label, kind=kind) for label in labels])[0, 1] == 0


def test_flattening_keeps_no_reference():
    tree = Tree("".join("own"), [Tree("x")])
    parts = tree, tree.label, tree.children, tree.children[0]
    before = list(map(sys.getrefcount, parts))
    assert flatten([tree]).field("label", np.arange(2)).tolist() == ["own", "x"]
    assert list(map(sys.getrefcount, parts)) == before

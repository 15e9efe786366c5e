import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import InputError, Kernel, Tree
from treekernels.trees.forest import Forest

labels = st.sampled_from(["a", "b", "LEX", "\ud800", "\0", "r<a::n,b::n>", "r<1,0::c,*::*>", "r<"])
fields = {"kind": st.sampled_from(["", "LEX", "COMP"]), "position": st.none() | st.integers(0, 3)}
roots = st.recursive(
    st.builds(Tree, labels, **fields),
    lambda below: st.builds(Tree, labels, st.lists(below, max_size=3), **fields),
    max_leaves=6,
)
contexts = st.none() | st.lists(labels | st.just(""), max_size=3).map(tuple)
trees = st.lists(st.builds(replace, roots, context=contexts), max_size=5)

TWO = [Tree.parse("(S (A x) (B y))"), replace(Tree.parse("(T secret)"), context=("hidden",))]


def everything(trees):
    fields = "size", "context", "position", "label", "kind"
    return [[[getattr(node, name) for name in fields] for node in tree.nodes()] for tree in trees]


@settings(max_examples=60)
@given(trees, st.data())
def test_a_forest_gives_its_trees_back_whole(trees, data):
    forest = Forest.from_arrays(Forest.of(trees).arrays())
    assert forest == trees
    assert everything(forest) == everything(trees)
    assert everything(pickle.loads(pickle.dumps(list(forest)))) == everything(trees)
    part = data.draw(st.slices(len(trees)))
    for each in forest[part], forest[part].compact(), Forest.of(list(forest)[part]):
        assert everything(each) == everything(trees[part])
    mixed = [*forest, *trees, *Forest.of(trees)]
    assert everything(Forest.of(mixed)) == everything(trees * 3)


def test_a_view_is_a_tree_like_any_other():
    view = Forest.of(TWO)[-2]
    assert (str(view), hash(view), view.to_depth(1)) == (
        str(TWO[0]),
        hash(TWO[0]),
        TWO[0].to_depth(1),
    )
    assert Forest.of([replace(view, label="Z")]) == [Tree.parse("(Z (A x) (B y))")]
    assert not hasattr(view, "leaves")
    with pytest.raises(AttributeError):
        view.label = "Z"
    with pytest.raises(IndexError):
        Forest.of(TWO)[2]


def test_a_users_kernel_gets_lists_whose_trees_stay_the_same_objects():
    seen = []

    class Sizes(Kernel):
        def __call__(self, X, Y=None):
            seen.append(X + (Y or []))
            return np.outer([x.size for x in X], [y.size for y in Y or X])

    forest, kernel = Forest.of(TWO), 2 * Sizes()
    compare = kernel.against(forest)
    for values in compare(forest), compare(forest), kernel(forest):
        assert values.tolist() == [[50, 20], [20, 8]]
    assert seen[0][-1] is seen[1][-1]


def test_a_stored_part_holds_nothing_of_the_other_rows():
    stored = b"".join(each.tobytes() for each in Forest.of(TWO)[:1].arrays().values())
    assert b'"x"' in stored and b"secret" not in stored and b"hidden" not in stored


@pytest.mark.parametrize("name", sorted(Forest.of(TWO).arrays().keys() - {"position"}))
def test_damaged_arrays_are_refused(name):
    arrays = Forest.of(TWO).arrays()
    whole = arrays.pop(name)
    for damaged in whole[:-1], whole + 100, whole - 2, whole.astype(float), whole[0]:
        with pytest.raises(InputError, match="damaged"):
            Forest.from_arrays(arrays | {name: damaged})
    with pytest.raises(InputError, match="damaged"):
        Forest.from_arrays(arrays)


def test_a_tree_cannot_reach_into_the_next_row():
    arrays = Forest.of(TWO).arrays()
    with pytest.raises(InputError, match="damaged"):
        Forest.from_arrays(arrays | {"arity": np.array([3, 1, 0, 1, 0, 0, 0], np.int32)})

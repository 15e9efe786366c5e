"""Trees without words, and the search for fragments against a list of all of them."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from samples import random_trees

from treekernels import Tree
from treekernels.analysis.fragments import FragmentFinder, as_brackets, largest_match, without_words
from treekernels.trees.forest import Forest


def some_trees(count, form, seed=0, longest=4):
    return random_trees(count, form, "ab", ["x", "y"], seed, longest)


@cache
def topped(node):
    """Each partial tree with this root: any of its children, in order, each with one of its own."""
    return {
        Tree(node.label, below, kind=node.kind)
        for count in range(len(node.children) + 1)
        for children in combinations(node.children, count)
        for below in product(*map(topped, children))
    }


def partial_trees(tree):
    return set().union(*map(topped, tree.nodes()))


@pytest.mark.parametrize(
    ("tree", "structure"),
    [
        ("(S (NP (D a) (N dog)) (VP (V barks)))", "(S (NP D N) (VP V))"),
        ("(SYNT##root(POS##VB(LEX##go::v)))", "(SYNT##root(POS##VB))"),
        ("(LEX##go::v(LEX##on::r)(POS##VB))", "(LEX##*(LEX##*)(POS##VB))"),
        ("(COMP##root<go::v,*::*>(POS##VB)(LEX##go::v))", "(COMP##root(POS##VB))"),
    ],
)
def test_the_structure_has_no_words(tree, structure):
    assert list(without_words(Forest.of([Tree.parse(tree)] * 2))) == [Tree.parse(structure)] * 2


@pytest.mark.parametrize("form", ["grct", "lct"])
def test_the_largest_match_is_the_largest_shared_partial_tree(form):
    trees = some_trees(25, form)
    finder = FragmentFinder(Forest.of(trees))
    for fragment in some_trees(6, form, seed=1):
        shared = [partial_trees(fragment) & partial_trees(tree) for tree in trees]
        sizes = [max((each.size for each in own), default=0) for own in shared]
        assert len(set(sizes)) > 1
        assert finder.shares(fragment) == pytest.approx(np.divide(sizes, fragment.size))
        for tree, own, size in zip(trees, shared, sizes, strict=True):
            match, nodes = largest_match(fragment, tree), list(tree.nodes())
            assert len(match) == size
            found = [(nodes[at].kind, nodes[at].label, arity) for at, arity in match.items()]
            assert not size or tuple(found) in {each._shape() for each in own}
            again = size and Tree.parse(as_brackets(tree, match, words=True))
            assert not size or FragmentFinder(Forest.of([tree])).shares(again) == 1


@pytest.mark.parametrize(
    ("fragment", "share"),
    [
        ("(root nsubj VBZ)", 1),
        ("(root VBZ nsubj)", 2 / 3),
        ("(root nsubj nsubj)", 2 / 3),
        ("(* (n* (NN dog)) VB*)", 1),
        ("(nsubj (NN dog::v))", 2 / 3),
        ("(POS##nsubj)", 0),
        ("(V?Z)", 0),
    ],
)
def test_what_a_fragment_may_leave_out(fragment, share):
    tree = "(SYNT##root(SYNT##nsubj(POS##NN(LEX##dog::n)))(POS##VBZ(LEX##bark::v)))"
    finder = FragmentFinder(Forest.of([Tree.parse(tree)]))
    assert finder.shares(Tree.parse(fragment)) == pytest.approx([share])

"""Labels are equal by their numbers in a table, wherever their trees come from."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from forests import SPACE
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import CSPTK, PTK, SPTK, SSTK, Tree
from treekernels.kernels.engine.numbering import Alphabet, Runs
from treekernels.trees.forest import Forest, starts

KERNELS = PTK(), SSTK(), SPTK(SPACE), CSPTK(SPACE), SPTK(SPACE, penn_leaves=True)
sequences = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4).map(tuple), min_size=1)


class Colliding(str):
    def __hash__(self):
        return 0


@pytest.mark.parametrize("kind", ["", "LEX", "COMP"])
@pytest.mark.parametrize("words", [("AS", "十"), (Colliding("a"), Colliding("b"))])
def test_labels_with_the_same_hash_differ(kind, words):
    labels = [Colliding(f"r<{word},*::*>") if kind == "COMP" else word for word in words]
    a, b = trees = [Tree(label, kind=kind) for label in labels]
    for kernel in KERNELS:
        assert kernel(trees)[0, 1] == kernel([a], [b]) == kernel.paired([a], [b]) == 0


@settings(max_examples=50)
@given(sequences, sequences, sequences)
def test_sequences_have_one_number_exactly_if_they_are_equal(first, second, third):
    def numbers(alphabet, items):
        rest = np.array([number for each in items for number in each[1:]], np.int64)
        runs = Runs(starts(np.array([len(each) - 1 for each in items])), rest)
        return alphabet.of_sequences(np.array([each[0] for each in items]), runs).tolist()

    found = numbers(base := Alphabet(Forest.of([]).labels), first) + numbers(base, second)
    found += numbers(base.branch(), third)
    items = first + second + third
    assert len(set(zip(items, found, strict=True))) == len(set(items)) == len(set(found))


def test_the_order_of_a_table_changes_no_bit(forest):
    trees = forest[:80]
    shared = Forest.of(forest[::-1])[::-1][:80]
    for kernel in KERNELS:
        assert np.array_equal(kernel(shared), kernel(trees))
        assert np.array_equal(kernel(shared[:9], list(shared)), kernel(trees[:9], trees))


def test_prepared_trees_do_not_grow_with_new_labels(forest):
    compare = CSPTK(SPACE).against(forest[:20])
    alphabet = compare._columns.alphabet
    before = pickle.dumps([dict(alphabet._items), alphabet._sequences])
    compare([Tree("new<one::n,two::n>", [Tree("three")], kind="COMP")])
    assert pickle.dumps([dict(alphabet._items), alphabet._sequences]) == before


@pytest.mark.parametrize("kernel", KERNELS[:4])
def test_a_row_of_several_trees_has_the_sum_of_their_values(forest, kernel):
    kernel, trees = replace(kernel, normalize=False), Forest.of(forest[:12])
    rows = replace(trees, start=trees.start[::3], token_start=trees.token_start[::3])
    sums = kernel(trees).reshape(4, 3, 4, 3).sum(axis=(1, 3))
    np.testing.assert_allclose(kernel(rows), sums, rtol=1e-6)
    np.testing.assert_allclose(kernel.paired(rows, rows[::-1]), sums[:, ::-1].diagonal(), rtol=1e-6)

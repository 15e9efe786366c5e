"""Stored forests, and the lines of JSON that earlier releases stored."""

import json
import pickle

import numpy as np
import pytest

from treekernels import InputError, Tree
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import read_trees, write_trees

PLACED = Tree("a b", [Tree("c", position=0), Tree("d", [Tree("e", position=2)])], position=1)
TREES = [PLACED, Tree.parse(r"(LEX##a\ b::n(POS##\())"), Tree("secret", context=("hidden",))]


def test_trees_are_mapped_with_their_positions_and_contexts(tmp_path):
    write_trees(tmp_path / "trees", Forest.of(TREES))
    stored = read_trees(tmp_path / "trees")
    assert list(stored) == TREES and not stored.label.flags.writeable
    assert [node.position for node in stored[0].nodes()] == [1, 0, None, 2]
    assert [tree.context for tree in stored] == [None, None, ("hidden",)]


def test_a_part_of_a_forest_keeps_no_word_of_the_rest(tmp_path):
    write_trees(tmp_path, part := Forest.of(TREES)[:2])
    kept = b"".join(file.read_bytes() for file in tmp_path.iterdir()) + pickle.dumps(part)
    assert b"a b::n" in kept and b"secret" not in kept and b"hidden" not in kept
    assert list(pickle.loads(pickle.dumps(part))) == TREES[:2]


@pytest.mark.parametrize("name", ["label", "arity", "start", "token", "parts", "strings"])
def test_a_changed_array_is_refused(tmp_path, name):
    write_trees(tmp_path, Forest.of(TREES))
    np.save(tmp_path / f"{name}.npy", np.load(tmp_path / f"{name}.npy") + 50)
    with pytest.raises(InputError, match=f"{tmp_path.name}: the stored trees are damaged"):
        read_trees(tmp_path)


def test_a_table_that_has_a_string_twice_is_refused(tmp_path):
    write_trees(tmp_path, Forest.of(TREES))
    file = tmp_path / "strings.npy"
    file.write_bytes(file.read_bytes().replace(b'"c"', b'"d"'))
    with pytest.raises(InputError, match="the stored trees are damaged"):
        read_trees(tmp_path)


def test_version_1_has_positions_in_post_order_and_must_be_whole(tmp_path):
    header = {"format": "treekernels trees", "version": 1, "trees": 2}
    record = {"tree": "(A##a(B##b(C##c))(D##d))", "positions": [3, 2, None, 1]}
    (path := tmp_path / "trees.jsonl").write_text("\n".join(map(json.dumps, [header, record])))
    with pytest.raises(InputError, match="not whole"):
        read_trees(path)
    path.write_text("\n".join(map(json.dumps, [header, record, record])))
    assert [node.position for node in read_trees(path)[1].nodes()] == [1, 2, 3, None]

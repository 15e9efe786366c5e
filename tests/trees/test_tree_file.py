"""Files of stored trees."""

import pytest

from treekernels import InputError, Tree
from treekernels.trees import tree_file
from treekernels.trees.tree_file import (
    brackets_of,
    deserialize_tree,
    read_trees,
    trees_among,
    write_trees,
)

TREES = list(map(Tree.parse, ["(S (A x))", r"(LEX##a\ b::n(POS##\())", "(S (B y) z)"]))


def test_stored_trees_are_picked_and_written_without_being_built(tmp_path, monkeypatch):
    write_trees(tmp_path / "trees", TREES)
    picked = trees_among(read_trees(tmp_path / "trees")[1:], [1, 0])
    assert list(picked) == trees_among(TREES, [2, 1]) == [TREES[2], TREES[1]]
    monkeypatch.delattr(tree_file, "_typed_tree")
    assert brackets_of(trees_among(picked, [1, 0])) == brackets_of(TREES[1:])


def test_positions_are_kept(tmp_path):
    tree = Tree("a b", [Tree("c", position=0), Tree("d", [Tree("e", position=2)])], position=1)
    path = tmp_path / "trees.jsonl"
    write_trees(path, [tree, tree])
    assert list(read_trees(path)) == [tree, tree]
    assert [node.position for node in read_trees(path)[1].nodes()] == [1, 0, None, 2]


def test_positions_are_stored_in_post_order():
    typed = Tree.parse("(A##a(B##b(C##c))(D##d))")
    stored = deserialize_tree({"tree": str(typed), "positions": [3, 2, None, 1]})
    assert stored == typed and [node.position for node in stored.nodes()] == [1, 2, 3, None]


def test_a_file_that_was_cut_is_refused(tmp_path):
    write_trees(path := tmp_path / "trees.jsonl", TREES)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="not whole"):
        read_trees(path)

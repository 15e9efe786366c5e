from treekernels import Tree
from treekernels.trees import tree_file
from treekernels.trees.tree_file import brackets_of, read_trees, trees_among, write_trees

TREES = list(map(Tree.parse, ["(S (A x))", r"(LEX##a\ b::n(POS##\())", "(S (B y) z)"]))


def test_stored_trees_are_picked_and_written_without_being_built(tmp_path, monkeypatch):
    write_trees(tmp_path / "trees", TREES)
    picked = trees_among(read_trees(tmp_path / "trees")[1:], [1, 0])
    assert list(picked) == trees_among(TREES, [2, 1]) == [TREES[2], TREES[1]]
    monkeypatch.delattr(tree_file, "_typed_tree")
    assert brackets_of(trees_among(picked, [1, 0])) == brackets_of(TREES[1:])

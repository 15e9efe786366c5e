"""Marks and pruning, against distances that are counted pair by pair."""

import pickle
from itertools import count
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels import PTK, InputError, Tree
from treekernels.trees.draw import MARKED, draw

SMALL = Tree.parse("(S (NP (D a) (N dog)) (VP (V barks)))")
shapes = st.recursive(st.just([]), lambda below: st.lists(below, max_size=3), max_leaves=12)
steps = st.integers(0, 3)


def numbered(shape):
    """A tree whose labels and positions are its indices, and each node's line from the root."""
    numbers, lines = count(), {}

    def build(children, above):
        at = next(numbers)
        line = lines[at] = [*above, at]
        below = [build(child, line) for child in children]
        return Tree(str(at), below, position=at, context=None if above else ("a", "text"))

    return build(shape, []), lines


def distance(lines, a, b):
    return len({*lines[a]} ^ {*lines[b]})


def on_path(lines, a, b):
    whole = distance(lines, a, b)
    return {at for at in lines if distance(lines, a, at) + distance(lines, at, b) == whole}


def check(pruned, lines, kept, marks):
    nodes = [node for node in pruned.nodes() if node.kind != "MARK"]
    assert [node.position for node in nodes] == sorted(kept)
    assert pruned.context == ("a", "text")
    for node in nodes:
        own = [marks[node.position]] if node.position in marks else []
        below = [str(at) for at in sorted(kept) if lines[at][-2:-1] == [node.position]]
        assert [child.label for child in node.children] == own + below


@given(shapes, steps, st.data())
def test_each_pruning_keeps_what_its_definition_names(shape, most, data):
    tree, lines = numbered(shape)
    chosen = data.draw(st.lists(st.sampled_from(list(lines)), min_size=1, max_size=3))
    marks = {at: f"m{at}" for at in chosen}
    marked, (a, b) = tree.mark(marks), (chosen[0], chosen[-1])

    def near(centres):
        return {at for at in lines if any(distance(lines, at, c) <= most for c in centres)}

    path = on_path(lines, a, b)
    under_the_top = {at for at in near(path) if min(path) in lines[at]}
    check(tree.path(a, b, most), lines, under_the_top, {})
    check(marked.path(marks[a], marks[b], most), lines, under_the_top, marks)
    links = [on_path(lines, x, y) for x in chosen for y in chosen]
    check(marked.around_marks(most), lines, near(chosen).union(*links), marks)
    check(marked.to_depth(most), lines, near([0]), marks)


def test_marks_are_stored_and_seen_by_kernels():
    marked = SMALL.mark({3: "e1", 7: "e2"}).mark({0: "top"})
    assert Tree.parse(str(marked)) == pickle.loads(pickle.dumps(marked)) == marked
    assert PTK().paired([marked], [SMALL.mark({3: "e2", 7: "e1"}).mark({0: "top"})]) < 1
    assert marked.path(1, "e1") == marked.path("top", "e1")  # node 1 is the mark


def test_depth_is_no_limit():
    tree = Tree.parse("(a " * 3000 + "b" + ")" * 3000).mark({3000: "end"})
    assert tree.path(0, "end") == tree.around_marks(3000) == tree.to_depth(3000) == tree


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SMALL.mark({9: "e1"}), "nodes 0 to 8, and no node 9"),
        (lambda: SMALL.mark({-1: "e1"}), "no node -1"),
        (lambda: SMALL.mark({"e1": 1}), "no node 'e1'"),
        (lambda: SMALL.mark([1]), "names by node"),
        (lambda: SMALL.mark({1: ""}), "a string such as"),
        (lambda: SMALL.mark({0: "a"}).mark({1: "b"}), "is a mark"),
        (lambda: SMALL.path(0, "e1"), "mark 'e1', not 0"),
        (lambda: SMALL.mark({1: "x", 2: "x"}).path(0, "x"), "mark 'x', not 2"),
        (lambda: SMALL.path(0, 1.5), "no node 1.5"),
        (lambda: SMALL.path(0, 1, -1), "distance must be"),
        (lambda: SMALL.around_marks(1), "no marks"),
        (lambda: SMALL.to_depth(None), "depth must be"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_mark_is_drawn_beside_its_node_and_a_note_under_it():
    tree = Tree.parse("(S a b)").mark({1: "<e1>"})
    picture = ElementTree.fromstring(draw(tree, [0, 0, 0, 1], ["", "+0.5", "", ""]))
    at = {t.text: (int(t.get("x")), int(t.get("y"))) for t in picture.findall(".//{*}text")}
    assert at["a"][0] < at["<e1>"][0] < at["b"][0] and at["a"][1] == at["<e1>"][1]
    assert at["+0.5"][0] == at["a"][0] and at["+0.5"][1] > at["a"][1]
    _, frame, _, shade = picture.findall(".//{*}rect")
    assert frame.get("stroke") == MARKED and int(shade.get("x")) > at["<e1>"][0]

import pickle
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import InputError, Tree
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees.sentence import NO_WORD, compound_label, split_compound, split_key, word_key

AWKWARD = [":-(", "f(x)", "10 000", "##", "LEX##x", "std::map", "<", "1,000", "*", "\\", "a::n,b"]

words = st.sampled_from(AWKWARD) | st.text("aL#\\() \t\n\xa0:,<>*", min_size=1, max_size=6)
kinds = st.sampled_from(["", "", "LEX", "COMP", "POS"])
trees = st.recursive(
    st.builds(Tree, words, kind=kinds),
    lambda below: st.builds(Tree, words, st.lists(below, max_size=3), kind=kinds),
)

MARKERS = st.sampled_from(["|ET|", "|ES|", "|BT:t|", "|BS|", "|<|", "|,|", "|>|"])
PIECES = MARKERS | st.sampled_from(["", "(", ")", "\\", "\n", " ", "##", "COMP##", "|", "#"])
VALID = [
    ("a.klp", "A |BT:t| (COMP##r<a::n,b::n>(LEX##b::n)) |ET| |BS:q| b |ES|\nB |BT:t| (S y) |ET|"),
    ("a.klp", "s:1.5 |<| |BT:t| (S x) |ET| |,| |BT:t| (S (A y)) |ET| |>| |BV| a:1 |EV|"),
    ("a.mrg", "( (S\n  (A x)\n  (B y)) )\n(S (A z))"),
]


def test_penn_brackets():
    tree = Tree.parse("(S (A x) (B y))")
    assert tree == Tree("S", [Tree("A", [Tree("x")]), Tree("B", [Tree("y")])])
    assert (str(tree), tree.size) == ("(S (A x) (B y))", 5)
    assert tree != Tree.parse("(S (A x (B y)))")


@pytest.mark.parametrize(
    "text", ["(S  (A    x)\t(B y) )", "( (S (A x) (B y)) )", "(S\r\n (A (x))\n (B y))\n"]
)
def test_spacing_and_outer_bracket(text):
    assert {Tree.parse(text)} == {Tree.parse("(S (A x) (B y))")}


def test_an_outer_bracket_around_several_trees_is_called_root(tmp_path):
    (path := tmp_path / "a.mrg").write_text("( (S (A x)) )\n( (S (A y))\n  (. !) )\n")
    rows = Data.read(path, Layout(), labelled=False).rows()
    trees = [str(Tree.parse(row.items[0][""])) for row in rows]
    assert trees == ["(S (A x))", "(ROOT (S (A y)) (. !))"]


def test_typed_brackets():
    text = "(LEX###1::r(POS##RB)(SYNT##root))"
    tree = Tree.parse(text)
    assert [(n.kind, n.label) for n in tree.nodes()] == [
        ("LEX", "#1::r"),
        ("POS", "RB"),
        ("SYNT", "root"),
    ]
    assert str(tree) == text


def test_a_word_stays_one_node():
    assert Tree.parse("(LEX##10 000::c(POS##CD))").label == "10 000::c"
    assert [c.label for c in Tree.parse("(CD 10\xa0000 1\\/2)").children] == ["10\xa0000", "1\\/2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(S (A x)", "never closed"),
        ("(S x))", "follows the end"),
        ("(A x) (B y)", "follows the end"),
        ("S", "starts with"),
        ("(S ())", "no label"),
        ("(S ((A x) (B y)))", "no label"),
        ("()", "no label"),
        (" ", "empty"),
    ],
)
def test_malformed_brackets(text, cause):
    with pytest.raises(InputError, match=cause):
        Tree.parse(text)


@given(trees)
def test_any_tree_survives_writing_and_reading(tree):
    assert Tree.parse(str(tree)) == tree
    assert pickle.loads(pickle.dumps(tree)) == tree


@given(words, words, words)
def test_any_words_survive_a_compound_label(relation, head, modifier):
    parts = relation, word_key(head, "NN"), word_key(modifier, "SYM")
    assert split_compound(compound_label(*parts)) == parts
    assert split_key(parts[1]) == (head.lower(), "n")
    assert parts[2] != NO_WORD


def test_an_unescaped_comma_in_a_compound():
    assert split_compound("num<1,000::c,2,5::c>") == ("num", "1,000::c", "2,5::c")


def test_depth_is_no_limit():
    tree = Tree.parse("(a " * 5000 + ")" * 5000)
    assert tree.size == 5000
    assert Tree.parse(str(tree)) == tree


@settings(max_examples=500)
@given(st.sampled_from(VALID), st.lists(st.tuples(st.integers(0, 99), st.integers(0, 6), PIECES)))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, valid, edits):
    name, text = valid
    for at, cut, piece in edits[:3]:
        text = text[: at % (len(text) + 1)] + piece + text[at % (len(text) + 1) + cut :]
    (path := tmp_path_factory.getbasetemp() / name).write_text(text)
    try:
        rows = Data.read(path, Layout(), labelled=None).rows()
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
    else:
        assert name != "a.klp" or len(rows) == sum(bool(s.strip()) for s in text.split("\n"))
        for brackets in (b for row in rows for item in row.items for b in item.values()):
            assert Tree.parse(str(Tree.parse(brackets))) == Tree.parse(brackets)


@given(trees)
def test_a_tree_draws_itself_with_its_labels_as_text(tree):
    shown = [node.text for node in ElementTree.fromstring(tree._repr_svg_()).findall(".//{*}text")]
    assert shown == [re.sub("[\t\n]", "\ufffd", node.label) for node in tree.nodes()]

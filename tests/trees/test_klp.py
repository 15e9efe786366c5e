"""The `.klp` lines that we write suit KeLP, and we read them back."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treekernels import Tree
from treekernels.data.fixed_formats import read_klp
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees import klp
from treekernels.trees.sentence import compound_label

PIECES = [*"aE()\\ \t\n|,<>#:_é", "##", "|,|", "|<|", "|ET|", "|ES|", "|BT:t|"]
PIECES += ["_comma_", "comma", "_x28_", "x28", "LEX##"]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
keys = words.map("{}::n".format)
nodes = st.tuples(words, st.sampled_from(["", "POS"])) | st.tuples(keys, st.just("LEX"))
nodes |= st.tuples(st.builds(compound_label, words, keys, keys), st.just("COMP"))
trees = st.recursive(
    nodes.map(lambda node: Tree(node[0], kind=node[1])),
    lambda below: st.builds(
        lambda node, children: Tree(node[0], children, kind=node[1]),
        nodes,
        st.lists(below, max_size=3),
    ),
    max_leaves=6,
)
classes = words.map(lambda word: "".join(word.split()) or "a")
examples = st.lists(st.tuples(words.map("a{}z".format), trees), min_size=1, max_size=2)


def line_of(label, examples):
    return klp.write_line(klp.as_label(label), [(text, {"t": tree}) for text, tree in examples])


def rows_of(tmp_path, *lines, **layout):
    (path := tmp_path / "a.klp").write_text("".join(f"{line}\n" for line in lines))
    return Data.read(path, Layout(**layout), labelled=None).rows()


@settings(derandomize=True)
@given(classes, examples)
def test_what_we_write_we_read_back(label, examples):
    [record] = read_klp("a.klp", [line_of(label, examples)], Layout()).records
    assert record.cells == [*(text for text, _ in examples), label]
    assert [Tree.parse(each["t"]) for each in record.given] == [tree for _, tree in examples]


@settings(derandomize=True)
@given(classes, words, trees)
def test_a_line_holds_nothing_that_kelp_takes_for_syntax(label, text, tree):
    line = line_of(label, [(text, tree)])
    assert line.count("|E") == 2
    written = re.fullmatch(r"[^:| ]+ \|BT:t\| ([^|\\]+) \|ET\| \|BS:text\| .* \|ES\|", line)[1]
    written = re.sub(r" ([^() ]+)(?=\))", r"(\1)", written)  # an only child may be bare
    labels = re.findall(r"\(([^()]+)", written.replace(" (", "("))
    assert len(labels) == tree.size == written.count(")")
    for spelt, node in zip(labels, tree.nodes(), strict=True):
        assert " " not in spelt and spelt.partition("##")[0] == (node.kind or spelt)
        assert node.kind != "COMP" or re.sub("[^<,>]", "", spelt) == "<,>"


def test_spellings():
    smiley = Tree(":)::s", kind="LEX")
    tree = Tree(compound_label("num", "1,000::c", "<b>::n"), [smiley], kind="COMP")
    assert line_of("DESC:how to", [("a |Eb| c", tree)]) == (
        "DESC_x3A_how_to |BT:t| (COMP##num<1_comma_000::c,_oang_b_cang_::n>(LEX##:_x29_::s)) |ET| "
        "|BS:text| a _x7C_Eb| c |ES|"
    )
    assert " (NP (D) (N dog)) " in line_of("A", [("", Tree.parse("(NP D (N dog))"))])


def test_backslashes_and_plain_colons_are_still_read(tmp_path):
    brackets = r"(COMP##num<1\\,000::c,a::n>(LEX##:\)::s)(LEX##a_comma_b::n))"
    [row] = rows_of(tmp_path, f"DESC:a_comma_b |BT:t| {brackets} |ET| |BS:text| a |ES|")
    assert (row.gold, row.items[0]["t"]) == ("DESC:a_comma_b", brackets)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("golds", [[1.5, -2e-07], ["score:1", "score:2"], ["a|b", "c"]])
def test_scores_stay_scores_and_classes_classes(tmp_path, golds, width):
    lines = [line_of(gold, [("a", Tree.parse("(S a)"))] * width) for gold in golds]
    assert [row.gold for row in rows_of(tmp_path, *lines)] == golds


def test_several_labels_come_back_with_a_space_as_their_separator(tmp_path):
    line = line_of(("a:b", "c"), [("a", Tree.parse("(S a)"))])
    assert rows_of(tmp_path, line, label_separator=" ")[0].gold == ("a:b", "c")

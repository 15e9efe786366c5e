"""The files of CoreNLP, of the CoNLL tasks and of SVM-Light-TK."""

import pytest

from treekernels import InputError
from treekernels.data.rows import Data
from treekernels.data.table import Layout
from treekernels.trees.sentence import as_released

WORDS = [("Owls", "owl", "NNS", 2, "nsubj"), ("hoot", "hoot", "VBP", 0, "root")]
WORDS += [(".", ".", ".", 2, "punct")]
CONLLU = "{0} {1} {2} _ {3} _ {4} {5} _ _"
CORENLP = "{0} {1} {2} {3} O {4} {5}"


@pytest.fixture
def read(tmp_path):
    def rows(text, name="file", **layout):
        (tmp_path / name).write_text(text)
        return Data.read(tmp_path / name, Layout(**layout), labelled=None).rows()

    return rows


def parses(columns):
    lines = (columns.format(at, *word).replace(" ", "\t") for at, word in enumerate(WORDS, 1))
    return ("\n".join(lines) + "\n\n") * 2


@pytest.mark.parametrize("name", ["file", "file.conll"])
@pytest.mark.parametrize(
    "text",
    [
        parses(CORENLP).replace("root", "ROOT"),
        parses(CORENLP).replace("2\tpunct", "_\t_"),
        parses("{0} {1} {2} _ {3} _ _ _ {4} _ {5} _ _ _"),
        parses("{0} {1} _ {2} _ {3} _ _ _ {4} _ {5} _ _"),
    ],
    ids=["CoreNLP", "without punctuation", "CoNLL-2009", "predicted"],
)
def test_other_columns_give_the_same_parses(text, name, read):
    def plain(rows):  # these layouts have one tag, which stands for the universal one too
        return [(row.id, row.texts, *map(as_released, row.given)) for row in rows]

    assert plain(read(text, name)) == plain(read(parses(CONLLU)))


def test_columns_of_another_layout_can_be_named(read):
    text = parses("{0} {1} {2} {3} {4} {5}")
    with pytest.raises(InputError, match="Name any others in a first line"):
        read(text, "file.conll")
    named = read("# global.columns = ID FORM LEMMA XPOS HEAD DEPREL\n" + text)
    assert [row.given for row in named] == [row.given for row in read(parses(CONLLU))]


@pytest.mark.parametrize(
    "after", ["", " 1:.5 7:1", " 1:0.5 |EV|", "1:1 |BV| 2:1 |EV|", " |EV| # (a|b)", "# note"]
)
def test_svm_light_vectors_and_comments_are_skipped(after, read):
    rows = read(
        f"# two trees\n+1 |BT| (S (# #)(N owl)) |ET|{after}\n-1 qid:2 |BT|(S x)|ET|{after}\n"
    )
    assert [(row.gold, row.given) for row in rows] == [
        ("+1", [{"": "(S (# #)(N owl))"}]),
        ("-1", [{"": "(S x)"}]),
    ]


def test_svm_light_trees_are_numbered_and_fractions_are_scores(read):
    text = "0.5 |BT| (S x) |BT| |BT| (BOW (x *)) |ET|\n2 |BT| (S y) |BT| |BT| (BOW (y *)) |ET|\n"
    assert [(row.gold, list(row.given[0])) for row in read(text)] == [
        (0.5, ["1", "3"]),
        (2, ["1", "3"]),
    ]
    assert read(text, tree="3")[1].given == [{"": "(BOW (y *))"}]


def test_two_of_a_lines_trees_may_be_a_pair(read):
    [row] = read("+1 |BT| (S x) |BT| (BOW (x *)) |BT| (S y) |ET|\n", tree="1,3")
    assert (row.texts, row.given) == (["x", "y"], [{"": "(S x)"}, {"": "(S y)"}])
